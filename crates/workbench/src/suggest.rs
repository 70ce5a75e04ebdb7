//! Suggestions for misspelt names.

const MOST_SUGGESTIONS: usize = 3;
const LEAST_SIMILARITY: f64 = 0.6;
/// Comparing takes time in proportion to length, and no one misspells a name this long.
const LONGEST_NAME: usize = 100;

/// "; did you mean `a` or `b`?" for the candidates nearest to `name`, or nothing if none is near.
pub(crate) fn did_you_mean<'a>(
    name: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> String {
    let name = name.to_lowercase();
    let mut near: Vec<(f64, &str)> = candidates
        .into_iter()
        .filter(|candidate| name.len().max(candidate.len()) <= LONGEST_NAME)
        .map(|candidate| {
            (strsim::normalized_damerau_levenshtein(&name, &candidate.to_lowercase()), candidate)
        })
        .filter(|&(similarity, _)| similarity >= LEAST_SIMILARITY)
        .collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    near.dedup();
    let Some(&(best, _)) = near.first() else { return String::new() };
    let rivals =
        near.iter().take_while(|(similarity, _)| best - similarity < 0.05).take(MOST_SUGGESTIONS);
    let names: Vec<String> = rivals.map(|(_, name)| format!("`{name}`")).collect();
    format!("; did you mean {}?", names.join(" or "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_near_names_are_suggested() {
        let names = ["encrypt", "decrypt", "setup"];
        assert_eq!(did_you_mean("Encyrpt", names), "; did you mean `encrypt`?");
        assert_eq!(did_you_mean("main", names), "");
    }
}
