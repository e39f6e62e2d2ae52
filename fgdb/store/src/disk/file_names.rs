//! File names that do not mean the same on every system.

use std::collections::{BTreeSet, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use crate::model::block::FileRecord;

const FORBIDDEN_ON_WINDOWS: &str = r#"<>:"\|?*"#;
const DEVICES: [&str; 6] = ["con", "prn", "aux", "nul", "conin$", "conout$"];
/// Each of these is a device with one of the digits after it.
const PORTS: [&str; 2] = ["com", "lpt"];
const PORT_DIGITS: &str = "123456789¹²³";

/// A sentence for each of these files, and each of their folders, that Windows or macOS cannot hold
/// or tell from another, or that OneDrive leaves out.
pub fn portability_problems(files: &[FileRecord]) -> Vec<String> {
    let mut paths = BTreeSet::new();
    for FileRecord { file, .. } in files {
        paths.insert(file.as_str());
        paths.extend(file.match_indices('/').map(|(end, _)| &file[..end]));
    }
    let mut problems = Vec::new();
    let mut first_spellings = HashMap::new();
    for path in paths {
        let name = path.rsplit('/').next().unwrap_or(path);
        if !windows_can_hold(name) {
            problems.push(format!("Windows cannot hold the name {path:?}"));
        }
        if is_left_out_by_onedrive(name) {
            problems.push(format!("OneDrive does not sync {path:?}"));
        }
        let first = *first_spellings
            .entry(composed(path).to_lowercase())
            .or_insert(path);
        if first != path {
            problems.push(format!(
                "Windows or macOS takes {first:?} and {path:?} for one name"
            ));
        }
    }
    problems
}

/// Whether OneDrive never syncs that path, however long one waits.
pub(crate) fn is_left_out_by_onedrive(path: &str) -> bool {
    path.to_lowercase().split('/').any(|name| {
        matches!(name, ".lock" | "desktop.ini")
            || name.starts_with("~$")
            || name.ends_with(".tmp")
            || name.contains("_vti_")
    })
}

fn windows_can_hold(name: &str) -> bool {
    let is_forbidden = |c: char| c < ' ' || FORBIDDEN_ON_WINDOWS.contains(c);
    !name.contains(is_forbidden) && !name.ends_with(['.', ' ']) && !is_device(name)
}

/// An extension does not make a device's name that of a file.
fn is_device(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or(name);
    let stem = stem.trim_end_matches(' ').to_ascii_lowercase();
    match stem.strip_suffix(|c| PORT_DIGITS.contains(c)) {
        Some(port) => PORTS.contains(&port),
        None => DEVICES.contains(&stem.as_str()),
    }
}

/// Gives each record the spelling that its name has among `present`. A Mac may turn `デ` into `テ`
/// and a mark, and it is then still the same file.
pub fn respell<'a>(records: &mut [FileRecord], present: impl Iterator<Item = &'a str>) {
    let present: HashSet<&str> = present.collect();
    let recorded: HashSet<&str> = records.iter().map(|record| &*record.file).collect();
    let mut unclaimed = HashMap::new();
    for &name in present.iter().filter(|&name| !recorded.contains(name)) {
        unclaimed.insert(composed(name), name);
    }
    for record in records {
        if !present.contains(&*record.file)
            && let Some(name) = unclaimed.remove(&composed(&record.file))
        {
            record.file = name.into();
        }
    }
}

/// The name in Unicode's composed form (NFC), in which its spellings are equal.
pub fn composed(name: &str) -> String {
    name.nfc().collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn records(names: &[&str]) -> Vec<FileRecord> {
        let record = |name: &&str| FileRecord {
            file: (*name).into(),
            size: 0,
            sha256: String::new(),
        };
        names.iter().map(record).collect()
    }

    #[test]
    fn devices_forbidden_characters_and_last_dots_are_found_in_any_part_of_a_path() {
        for name in [
            "aux",
            "AUX.csv",
            "nul .txt",
            "com1",
            "LPT².tar.gz",
            "con/a",
            "a:b",
            "a?",
            "a\\b",
            "a\tb",
            "a.",
            "a /b",
        ] {
            assert_eq!(portability_problems(&records(&[name])).len(), 1, "{name}");
        }
        let usual = [
            "auxiliary",
            "com",
            "com10",
            "aux1",
            "a.aux",
            ".hidden",
            "測定：1",
        ];
        assert_eq!(portability_problems(&records(&usual)), [""; 0]);
    }

    #[test]
    fn the_names_that_onedrive_leaves_out_are_found() {
        for path in ["a.tmp", "b/A.TMP", ".lock", "b/Desktop.ini", "~$a.xlsx"] {
            assert!(is_left_out_by_onedrive(path), "{path}");
            assert_eq!(portability_problems(&records(&[path])).len(), 1, "{path}");
        }
        for path in ["uv.lock", "tmp", "a.tmp.csv", "~a"] {
            assert!(!is_left_out_by_onedrive(path), "{path}");
        }
    }

    #[test]
    fn names_that_differ_only_in_case_or_composition_clash() {
        for pair in [
            ["A.csv", "a.csv"],
            ["Run/1", "run/2"],
            ["É", "é"],
            ["デ", "テ\u{3099}"],
        ] {
            assert_eq!(portability_problems(&records(&pair)).len(), 1, "{pair:?}");
        }
        assert_eq!(portability_problems(&records(&["a/x", "b/X"])), [""; 0]);
    }

    #[test]
    fn one_file_does_not_stand_for_two_records() {
        let mut both = records(&["デ", "テ\u{3099}"]);
        respell(&mut both, ["テ\u{3099}"].into_iter());
        assert_eq!(both, records(&["デ", "テ\u{3099}"]));
    }
}
