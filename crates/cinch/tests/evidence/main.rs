//! What `--out`, `cinch test` and a project file give, tried as users would.

mod commands;
mod corpus;
mod import;
mod known;
mod libraries;
mod manual;
mod names;
mod out_folder;
mod partial;
mod project;
mod reproducers;
mod several;
#[path = "../support/mod.rs"]
mod support;
mod test_suites;

use support::Folder;
