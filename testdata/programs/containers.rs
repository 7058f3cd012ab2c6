//! Iterators and closures, which give deep inlining inside nested namespaces.
use std::collections::BTreeMap;

fn main() {
    let mut counts = BTreeMap::new();
    for word in std::env::args().map(|word| word.to_lowercase()) {
        *counts.entry(word).or_insert(0) += 1;
    }
    let mut rows: Vec<_> = counts.into_iter().collect();
    rows.sort_by_key(|row| row.1);
    println!("{:?}", rows);
}
