//! The part of a Python file that running it can reach: its top level, and the functions and classes that this names.

use std::collections::HashMap;

pub fn python(code: &str) -> String {
    let (mut waiting, mut blocks, mut current) = (vec![""], HashMap::<&str, Vec<&str>>::new(), "");
    // A decorator often names its function, as a route does, and does not run it.
    for line in code.lines().filter(|line| !line.starts_with('@')) {
        if line.starts_with(|first: char| first.is_alphabetic() || first == '_') {
            let header = ["def ", "async def ", "class "].iter().find_map(|start| line.strip_prefix(start));
            current = header.and_then(|header| names(header).next()).unwrap_or_default();
        }
        blocks.entry(current).or_default().push(line);
    }
    // The top level comes first, since it sets the names that the functions use.
    let mut reached = String::new();
    while let Some(name) = waiting.pop() {
        for line in blocks.remove(name).unwrap_or_default() {
            waiting.extend(names(line).filter(|name| blocks.contains_key(name)));
            reached.extend([line, "\n"]);
        }
    }
    reached
}

fn names(line: &str) -> impl Iterator<Item = &str> {
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').filter(|name| !name.is_empty())
}
