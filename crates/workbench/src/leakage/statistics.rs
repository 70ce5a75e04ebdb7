//! Welch's t-test, and its threshold.

use statrs::function::beta::beta_reg;

/// The chance that a test of code with no leak says that there is one.
const FALSE_ALARMS: f64 = 1e-5;
/// Rounding makes a variance smaller than this share of the mean square meaningless.
const PRECISION: f64 = 1e-6;

/// The sum of some values, and of their squares.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Sums {
    pub values: f64,
    pub squares: f64,
}

impl Sums {
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.values += other.values;
        self.squares += other.squares;
    }
}

/// Welch's t between two classes, each with its size.
pub(super) fn welch(classes: [(Sums, u64); 2]) -> f64 {
    let [(mean, error), (other_mean, other_error)] = classes.map(|(sums, size)| {
        let size = size as f64;
        let variance = (sums.squares - sums.values * sums.values / size) / (size - 1.0);
        let is_real = variance > PRECISION * sums.squares / size;
        (sums.values / size, if is_real { variance / size } else { 0.0 })
    });
    // If neither class varies, count as though one trace had been off by one.
    let variance = if error + other_error > 0.0 {
        error + other_error
    } else {
        (classes[0].1 as f64).powi(-2)
    };
    (mean - other_mean) / variance.sqrt()
}

/// The |t| that any of `tests` tests passes by chance once in 100,000 runs, at most.
///
/// This is Bonferroni's correction, with the fewest degrees of freedom that Welch's test can have.
pub(super) fn threshold(tests: usize, smaller_class: u64) -> f64 {
    // Past a million, Student's distribution is the normal one, and the beta function is slow.
    let freedom = (smaller_class - 1).min(1_000_000) as f64;
    let both_tails = |t: f64| beta_reg(freedom / 2.0, 0.5, freedom / (freedom + t * t));
    let (mut low, mut high) = (1.0, 100.0);
    for _ in 0..50 {
        let middle = (low + high) / 2.0;
        *(if both_tails(middle) > FALSE_ALARMS / tests.max(1) as f64 {
            &mut low
        } else {
            &mut high
        }) = middle;
    }
    high
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_that_never_vary_differ_only_if_their_values_do() {
        let constant =
            |value: f64| (Sums { values: 500.0 * value, squares: 500.0 * value * value }, 500);
        assert_eq!(welch([constant(3.0), constant(3.0)]), 0.0);
        assert_eq!(welch([constant(3.0), constant(4.0)]).round(), -500.0);
    }
}
