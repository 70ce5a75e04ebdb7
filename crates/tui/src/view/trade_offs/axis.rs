//! A logarithmic axis.

/// Its ends, in powers of ten.
pub struct Axis([f64; 2]);

impl Axis {
    pub fn over(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) =
            (values.clone().fold(f64::MAX, f64::min), values.fold(f64::MIN, f64::max));
        // Even one point gets an axis that is long enough for two ticks.
        let margin = ((high - low) * 0.04).max((0.7 - (high - low)) / 2.0);
        Self([low - margin, high + margin])
    }

    /// Which of `cells` cells holds `value`.
    pub fn cell(&self, value: f64, cells: u16) -> u16 {
        let [low, high] = self.0;
        ((value - low) / (high - low) * f64::from(cells.saturating_sub(1))).round() as u16
    }

    /// Round values, each with its place among `cells` cells, at least `spacing` apart.
    pub fn ticks(&self, cells: u16, spacing: u16) -> Vec<(u16, String)> {
        let [low, high] = self.0;
        let mut ticks: Vec<(u16, String)> = Vec::new();
        // Powers of ten get their places first.
        for mantissa in [1.0, 3.0, 2.0, 5.0] {
            for value in
                (low.floor() as i32..=high.floor() as i32).map(|power| mantissa * 10f64.powi(power))
            {
                let cell = self.cell(value.log10(), cells);
                if (low..=high).contains(&value.log10())
                    && ticks.iter().all(|tick| tick.0.abs_diff(cell) >= spacing)
                {
                    let (scale, unit) = [(1e6, "M"), (1e3, "k")]
                        .into_iter()
                        .find(|&(scale, _)| value >= scale)
                        .unwrap_or((1.0, ""));
                    ticks.push((cell, format!("{}{unit}", (value / scale * 1e3).round() / 1e3)));
                }
            }
        }
        ticks
    }
}
