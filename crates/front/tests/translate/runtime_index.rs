use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use cinch_front::Options;
use cinch_ir::Linkage;

use crate::support::*;

/// A name that the index lacks would have no model.
#[test]
fn the_index_lists_what_each_file_of_the_c_library_defines() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../runtime").canonicalize().unwrap();
    let mut definitions = BTreeSet::new();
    for path in glob::glob(&format!("{}/**/*.c", glob::Pattern::escape(root.to_str().unwrap()))).unwrap() {
        let path = [path.unwrap()];
        let file = path[0].strip_prefix(&root).unwrap().display().to_string();
        for model in MODELS {
            let options =
                Options { clang_arguments: vec!["-I".into(), root.clone().into()], ..for_model(model) };
            let module = cinch_front::translate(&path, &options).unwrap();
            let functions =
                module.functions.values().map(|item| (&item.name, item.linkage, item.body.is_some()));
            let globals =
                module.globals.values().map(|item| (&item.name, item.linkage, item.initializer.is_some()));
            let public = functions.chain(globals).filter(|item| item.2 && item.1 != Linkage::Internal);
            definitions.extend(public.map(|item| (file.clone(), item.0.clone())));
        }
    }
    let mut names = BTreeSet::new();
    for (_, name) in &definitions {
        assert!(names.insert(name), "two files define `{name}`");
    }

    let plain = |name: &str| name.replace("__isoc99_", "").replace("__isoc23_", "");
    let lines: BTreeSet<_> =
        definitions.iter().map(|(file, name)| format!("{file} {}\n", plain(name))).collect();
    if std::env::var_os("CINCH_UPDATE_INDEX").is_some() {
        fs::write(root.join("index.txt"), lines.iter().cloned().collect::<String>()).unwrap();
    }
    let index = fs::read_to_string(root.join("index.txt")).unwrap();
    let listed: BTreeSet<_> = index.split_inclusive('\n').collect();
    let missing: Vec<_> = lines.iter().filter(|line| !listed.contains(line.as_str())).collect();
    assert!(
        missing.is_empty(),
        "runtime/index.txt lacks {missing:?}; run this test with CINCH_UPDATE_INDEX=1"
    );
}
