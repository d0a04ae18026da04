//! A listed command's options, wherever they stand and however they are spelled: `rm -rf` is also `rm x -f --recursive`.

/// Short options with their usual long names.
const TWINS: [(char, &str); 7] = [
    ('f', "force"),
    ('r', "recursive"),
    ('R', "recursive"),
    ('a', "all"),
    ('d', "delete"),
    ('y', "yes"),
    ('i', "in-place"),
];
/// Programs take a long option cut short, as long as it is the only one that starts so.
const MIN_ABBREVIATION: usize = 3;

fn is_option(word: &str) -> bool {
    word.starts_with('-') && word.len() > 1
}

/// Whether `listed` has options, and `given` has them all, with the other listed words in their order.
pub(super) fn are_among(program: &str, listed: &[String], given: &[String]) -> bool {
    let (options, operands): (Vec<_>, Vec<_>) = listed.iter().partition(|word| is_option(word));
    let mut rest = given.iter();
    if options.is_empty() || !operands.iter().all(|operand| rest.any(|word| word == *operand)) {
        return false;
    }
    let has_letter =
        |letter| given.iter().any(|word| is_option(word) && !word.starts_with("--") && word.contains(letter));
    let has_long = |name: &str| {
        let longs = given.iter().filter_map(|word| word.strip_prefix("--"));
        let mut names = longs.flat_map(|long| [long, long.split('=').next().unwrap_or(long)]);
        names.any(|long| long == name || (long.len() >= MIN_ABBREVIATION && name.starts_with(long)))
    };
    let is_forced_push =
        || program == "git" && given.iter().any(|word| word.starts_with('+') || word.starts_with("--force-with"));
    let has_name = |name: &str| {
        has_long(name)
            || TWINS.iter().any(|(letter, twin)| *twin == name && has_letter(*letter))
            || (name == "force" && is_forced_push())
    };
    let has_short = |letter| has_letter(letter) || TWINS.iter().any(|(short, name)| *short == letter && has_name(name));
    options.into_iter().all(|option| match option.strip_prefix("--") {
        _ if given.contains(option) => true,
        Some(name) => has_name(name),
        // Its options are whole words after one dash.
        None if program == "find" => false,
        None => option.chars().skip(1).all(has_short),
    })
}
