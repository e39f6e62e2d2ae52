//! Finds the files of a line such as `data raw[day] = "raw/{day}.csv"`.

use std::cmp::Ordering;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use fgdb_store::files::{composed, is_litter_name, is_marked_as_conflict};
use fgdb_store::records::MOST_STEPS;
use fgdb_store::{Error, Result, WithPath};

use crate::plan::shape::{Axis, Labels, Shape};
use crate::plan::syntax::brackets::problem_as_label;

/// A family, with the path of each member in sweep order.
pub(super) struct FoundFiles {
    pub(super) shape: Shape,
    pub(super) paths: Vec<PathBuf>,
}

/// A part of the pattern for one name in a path.
enum Piece {
    Text(String),
    /// The index at that position.
    Index(usize),
}

/// The value of each index, as far as the path has had one.
type Values = Vec<Option<String>>;

struct Match {
    path: PathBuf,
    values: Values,
}

/// `pattern` has `/` between its names, and starts from `folder`.
pub(super) fn find(
    folder: &Path,
    pattern: &str,
    family: &str,
    indices: &[&str],
) -> Result<FoundFiles> {
    if let Some(index) = indices
        .iter()
        .find(|index| !pattern.contains(&format!("{{{index}}}")))
    {
        let hint = "put each index in braces where its value is, as in `\"raw/{day}.csv\"`";
        return Err(Error::new(format!("the pattern has no `{{{index}}}`")).with_hint(hint));
    }
    let first_index = pattern.find('{').expect("it has an index");
    let (start, rest) = pattern.split_at(
        pattern[..first_index]
            .rfind('/')
            .map_or(0, |slash| slash + 1),
    );
    let mut matches = vec![Match {
        path: folder.join(start).components().collect(),
        values: vec![None; indices.len()],
    }];
    for name in rest.split('/').filter(|name| !name.is_empty()) {
        matches = matches_below(&matches, &pieces_of(name, indices)?)?;
    }
    if matches.is_empty() {
        let hint = format!("the path starts from {}", folder.display());
        return Err(Error::new(format!("no file matches `{pattern}`")).with_hint(hint));
    }
    arrange(matches, family, indices)
}

fn pieces_of(name: &str, indices: &[&str]) -> Result<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut rest = name;
    while let Some((text, after)) = rest.split_once('{') {
        let (index, after) = after.split_once('}').unwrap_or((after, ""));
        let Some(position) = indices.iter().position(|known| *known == index) else {
            return Err(Error::new(format!("`{index}` is no index of this family")));
        };
        pieces.extend([Piece::Text(composed(text)), Piece::Index(position)]);
        rest = after;
    }
    pieces.push(Piece::Text(composed(rest)));
    Ok(pieces)
}

fn matches_below(folders: &[Match], pieces: &[Piece]) -> Result<Vec<Match>> {
    let mut matches = Vec::new();
    for folder in folders.iter().filter(|folder| folder.path.is_dir()) {
        for entry in fs::read_dir(&folder.path).with_path("read", &folder.path)? {
            let entry = entry.with_path("read", &folder.path)?;
            let (path, name) = (entry.path(), composed(&entry.file_name().to_string_lossy()));
            if name.starts_with('.') || is_litter_name(&name) || is_marked_as_conflict(&name) {
                continue;
            }
            let mut readings = readings(&name, pieces, &folder.values);
            if readings.len() > 1 {
                let message = format!(
                    "{} matches the pattern in more than one way",
                    path.display()
                );
                let hint = "put text between the indices that their values do not have";
                return Err(Error::new(message).with_hint(hint));
            }
            matches.extend(readings.pop().map(|values| Match { path, values }));
        }
    }
    Ok(matches)
}

/// Up to two ways in which a name fits the pieces. Letter case does not count outside the values,
/// so `3.CSV` is not missed.
fn readings(name: &str, pieces: &[Piece], values: &Values) -> Vec<Values> {
    match pieces {
        [] if name.is_empty() => vec![values.clone()],
        [] => Vec::new(),
        [Piece::Text(text), later @ ..] => match name.split_at_checked(text.len()) {
            Some((start, rest)) if start.eq_ignore_ascii_case(text) => {
                readings(rest, later, values)
            }
            _ => Vec::new(),
        },
        [Piece::Index(index), later @ ..] => {
            let mut found = Vec::new();
            for (value, rest) in (1..=name.len()).filter_map(|end| name.split_at_checked(end)) {
                if found.len() < 2 && values[*index].as_ref().is_none_or(|known| known == value) {
                    let mut values = values.clone();
                    values[*index] = Some(value.into());
                    found.extend(readings(rest, later, &values));
                }
            }
            found
        }
    }
}

fn arrange(matches: Vec<Match>, family: &str, indices: &[&str]) -> Result<FoundFiles> {
    let mut axes = Vec::new();
    for (position, index) in indices.iter().enumerate() {
        axes.push(Axis {
            index: index.to_string(),
            labels: Rc::new(labels_of(&matches, position)?),
        });
    }
    let shape = Shape {
        family: family.into(),
        axes,
    };
    let uneven_hint =
        "a family has a member for each combination; if that cannot be, use one index";
    if shape.size() > MOST_STEPS {
        let error = Error::new("these files would make more members than the limit of 1,000,000");
        return Err(error.with_hint(uneven_hint));
    }
    let mut places: Vec<Option<PathBuf>> = vec![None; shape.size()];
    for Match { path, values } in matches {
        let values: Vec<_> = values.into_iter().flatten().collect();
        let member = shape
            .member_with(&values)
            .expect("the labels are those of the files");
        if let Some(other) = places[member].replace(path.clone()) {
            let (path, other, name) = (path.display(), other.display(), shape.member_name(member));
            return Err(Error::new(format!(
                "both {path} and {other} would be `{name}`"
            )));
        }
    }
    if let Some(member) = places.iter().position(Option::is_none) {
        let error = Error::new(format!(
            "no file is there for `{}`",
            shape.member_name(member)
        ));
        return Err(error.with_hint(uneven_hint));
    }
    let paths = places.into_iter().flatten().collect();
    Ok(FoundFiles { shape, paths })
}

fn labels_of(matches: &[Match], index: usize) -> Result<Labels> {
    let mut values = Vec::new();
    for Match { path, values: own } in matches {
        let value = own[index].as_deref().expect("the pattern has each index");
        let is_garbled =
            value.contains(|c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER);
        let problem = problem_as_label(value).or(is_garbled.then(|| "is not UTF-8 text".into()));
        if let Some(problem) = problem {
            return Err(
                Error::new(format!("the name of {path:?} {problem}")).with_hint("rename it")
            );
        }
        values.push(value);
    }
    sort_naturally(&mut values);
    let mut labels = Labels::default();
    for value in values {
        if !labels.has(value) {
            labels.push(value.into());
        }
    }
    Ok(labels)
}

/// 2 comes before 10, and `day2` before `day10`. If all are numbers, 0.25 comes before 0.5.
fn sort_naturally(values: &mut [&str]) {
    let number = |value: &str| value.parse::<f64>().ok();
    let are_numbers = values.iter().all(|value| number(value).is_some());
    values.sort_by(|a, b| {
        let by_size = match (number(a), number(b)) {
            (Some(a), Some(b)) if are_numbers => a.total_cmp(&b),
            _ => Ordering::Equal,
        };
        by_size.then_with(|| alphanumeric_sort::compare_str(a, b))
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(pattern: &str, indices: &[&str], files: &[&str]) -> Result<Vec<String>> {
        let folder = tempfile::tempdir().unwrap();
        for file in files {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, "").unwrap();
        }
        let FoundFiles { shape, paths } = find(folder.path(), pattern, "x", indices)?;
        assert!(paths.iter().all(|path| path.exists()));
        Ok((0..paths.len())
            .map(|member| shape.member_name(member))
            .collect())
    }

    #[test]
    fn members_are_in_natural_order_without_litter() {
        let files = [
            "r/10.csv",
            "r/2.CSV",
            "r/._2.csv",
            "r/~$2.csv",
            "r/2 (conflicted copy).csv",
            "r/a.txt",
        ];
        assert_eq!(
            members("r/{d}.csv", &["d"], &files).unwrap(),
            ["x[2]", "x[10]"]
        );
        let files = ["0.5", "0.25", "-1"];
        assert_eq!(
            members("{d}", &["d"], &files).unwrap(),
            ["x[-1]", "x[0.25]", "x[0.5]"]
        );
        let files = ["day10/day10.csv", "day2/day2.csv", "day3/other.csv"];
        assert_eq!(
            members("{d}/{d}.csv", &["d"], &files).unwrap(),
            ["x[day2]", "x[day10]"]
        );
    }

    #[test]
    fn a_name_that_a_mac_has_decomposed_matches() {
        let found = members("データ{d}.csv", &["d"], &["テ\u{3099}ータカ\u{3099}.csv"]);
        assert_eq!(found.unwrap(), ["x[ガ]"]);
    }

    #[test]
    fn two_indices_need_each_combination_and_one_reading() {
        let of = |files| members("{a}_{b}", &["b", "a"], files);
        let all = of(&["p_1", "p_2", "q_1", "q_2"]).unwrap();
        assert_eq!(all, ["x[1,p]", "x[1,q]", "x[2,p]", "x[2,q]"]);
        let uneven = of(&["p_1", "p_2", "q_1"]).unwrap_err();
        assert_eq!(uneven.to_string(), "no file is there for `x[2,q]`");
        let unclear = of(&["p_q_1"]).unwrap_err();
        assert!(unclear.to_string().ends_with("in more than one way"));
    }
}
