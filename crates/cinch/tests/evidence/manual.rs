//! Runs the `console` blocks of the manual's pages, in a copy of `examples`. Each line of output that a page shows must come, in
//! order; `…` stands for any text. The manual's links must resolve too.

use std::path::{Path, PathBuf};

use crate::Folder;

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn matches(line: &str, pattern: &str) -> bool {
    let mut parts = pattern.trim_end().split('…');
    let rest = line.strip_prefix(parts.next().unwrap());
    parts
        .fold(rest, |rest, part| Some(rest?.split_once(part)?.1))
        .is_some_and(|rest| pattern.ends_with('…') || rest.trim().is_empty())
}

fn follow(page: &str, folder_of_examples: &str) {
    let root = root();
    let (text, folder) = (std::fs::read_to_string(root.join("docs").join(page)).unwrap(), Folder::with(&[]));
    assert_eq!(
        folder.sh(&format!("cp -r '{}/examples/{folder_of_examples}/.' .", root.display())).code,
        Some(0)
    );
    let blocks = text.split("```console").skip(1).map(|block| block.split("```").next().unwrap());
    let commands: Vec<&str> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(commands.len() > 2);
    for (command, expected) in
        commands.iter().map(|command| command.split_once('\n').unwrap_or((command, "")))
    {
        let run = folder.sh(&format!("{{ {command}\n}} 2>&1"));
        let mut lines = run.out.lines();
        for pattern in expected.lines().filter(|pattern| !matches!(pattern.trim(), "" | "…")) {
            assert!(
                lines.any(|line| matches(line, pattern)),
                "`{command}` does not print `{pattern}`:\n{}",
                run.out
            );
        }
        assert!(!expected.trim().is_empty() || run.code == Some(0), "`{command}` fails:\n{}", run.out);
    }
}

#[test]
fn the_tutorial_works() {
    follow("guide/tutorial.md", "tutorial");
}

#[test]
fn the_page_on_ci_works() {
    follow("guide/ci.md", "cmake");
}

#[test]
fn the_page_on_libraries_works() {
    follow("guide/libraries.md", "library");
}

#[test]
fn the_page_on_contracts_works() {
    follow("guide/contracts.md", "contracts");
}

#[test]
fn the_page_on_other_tools_works() {
    follow("guide/migrating.md", "migrating");
}

/// The page without its blocks of code.
fn prose(page: &Path) -> String {
    std::fs::read_to_string(page).unwrap().split("```").step_by(2).collect()
}

/// The anchor that GitHub gives a heading.
fn anchor_of(heading: &str) -> String {
    let title = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    title.chars().filter(|&letter| letter.is_alphanumeric() || "-_".contains(letter)).collect()
}

fn resolves(page: &Path, link: &str) -> bool {
    let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
    let target = if file.is_empty() { page.to_owned() } else { page.parent().unwrap().join(file) };
    target.exists()
        && (anchor.is_empty()
            || prose(&target).lines().any(|line| line.starts_with('#') && anchor_of(line) == anchor))
}

fn pages_under(folder: &Path) -> Vec<PathBuf> {
    let mut pages = Vec::new();
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            pages.extend(pages_under(&path));
        } else if path.extension().is_some_and(|extension| extension == "md") {
            pages.push(path);
        }
    }
    pages
}

#[test]
fn every_relative_link_resolves() {
    let mut pages = pages_under(&root().join("docs"));
    pages.extend(["README.md", "CHANGELOG.md"].map(|name| root().join(name)));
    let (mut links_seen, mut broken) = (0, Vec::new());
    for page in &pages {
        let outside_code: String = prose(page).split('`').step_by(2).collect();
        let links = outside_code.split("](").skip(1).filter_map(|rest| rest.split(')').next());
        for link in links.filter(|link| !link.contains("://")) {
            links_seen += 1;
            if !resolves(page, link) {
                broken.push(format!("{}: {link}", page.display()));
            }
        }
    }
    assert!(links_seen > pages.len(), "only {links_seen} links were found");
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}
