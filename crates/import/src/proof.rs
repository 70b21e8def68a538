//! One proof in cinch's terms, and what each flag of CBMC's tools means for it.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use cinch_csyntax::is_listed;
use cinch_ir::{Kind, KindSet};
use path_clean::PathClean;

/// Each with the kinds that it stands for, and whether CBMC 6 has it on.
const CHECKS: [(&str, &[Kind], bool); 12] = [
    ("bounds-check", &[Kind::InvalidDeref], true),
    ("pointer-check", &[Kind::InvalidDeref, Kind::InvalidFree, Kind::UnrelatedPointers], true),
    ("div-by-zero-check", &[Kind::DivisionByZero], true),
    ("signed-overflow-check", &[Kind::Overflow], true),
    ("undefined-shift-check", &[Kind::Shift], true),
    ("unsigned-overflow-check", &[Kind::UnsignedOverflow], false),
    ("conversion-check", &[Kind::Conversion], false),
    ("pointer-overflow-check", &[Kind::PointerArithmetic], false),
    ("float-overflow-check", &[Kind::FloatOverflow], false),
    ("nan-check", &[Kind::Nan], false),
    ("memory-leak-check", &[Kind::UnfreedAtExit], false),
    ("memory-cleanup-check", &[Kind::UnfreedAtExit], false),
];

/// They choose a solver or an output, or ask for what cinch always does.
const IDLE: &str = "flush trace xml-ui json-ui slice-formula smt2 z3 bitwuzla cvc5 boolector yices mathsat \
    unwinding-assertions pointer-primitive-check no-pointer-primitive-check malloc-fail-null arrays-uf-always \
    no-array-field-sensitivity refine refine-arrays drop-unused-functions slice-global-inits add-library \
    export-file-local-symbols stop-on-fail little-endian 64 LP64 reachability-slice full-slice";
/// The same, with a value. cinch needs no bound on a loop.
const IDLE_WITH_VALUE: &str = "unwind unwindset object-bits external-sat-solver external-smt2-solver sat-solver \
    verbosity max-field-sensitivity-array-size native-compiler dfcc";

#[derive(Default)]
pub struct Proof {
    pub folder: PathBuf,
    /// Of one of several proofs in the folder.
    pub variant: Option<String>,
    pub entry: String,
    pub stub_sources: Vec<PathBuf>,
    pub sources: Vec<PathBuf>,
    pub include: Vec<PathBuf>,
    pub define: Vec<String>,
    pub undefine: Vec<String>,
    pub flags: Vec<String>,
    pub forced_includes: Vec<PathBuf>,
    pub removed_bodies: Vec<String>,
    pub enforced: Vec<String>,
    pub used: Vec<String>,
    pub applies_loop_contracts: bool,
    pub exports_statics: bool,
    pub is_32_bit: bool,
    pub has_nondet_statics: bool,
    pub allocation_succeeds: bool,
    /// The checks that flags have turned on or off, in order.
    pub switches: Vec<(String, bool)>,
    pub notes: BTreeSet<String>,
}

impl Proof {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), ..Self::default() }
    }

    pub fn path_of(&self, word: &str) -> PathBuf {
        self.folder.join(word).clean()
    }

    pub fn checked(&self) -> KindSet {
        let is_on = |name: &str, is_standard: bool| {
            let mut switches = self.switches.iter().rev();
            let last = switches.find(|(own, _)| own == name || is_standard && own == "standard-checks");
            last.map_or(is_standard, |switch| switch.1)
        };
        let on = CHECKS.iter().filter(|(name, _, is_standard)| is_on(name, *is_standard));
        on.flat_map(|check| check.1).copied().chain([Kind::Assertion]).collect()
    }

    /// Those of `goto-cc`, `goto-instrument` and `cbmc`, which have none with two meanings.
    pub fn add_flags(&mut self, words: Vec<String>) {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let mut value = |attached: &str| {
                if attached.is_empty() { words.next().unwrap_or_default() } else { attached.into() }
            };
            match word.split_at_checked(2).unwrap_or((&word, "")) {
                ("--", name) => self.add_long_flag(name, || value("")),
                ("-D", rest) => self.define.push(value(rest)),
                ("-U", rest) => self.undefine.push(value(rest)),
                ("-I", rest) => self.include.push(self.path_of(&value(rest))),
                ("-i", "nclude") => self.forced_includes.push(self.path_of(&value(""))),
                ("-m", "32") => self.is_32_bit = true,
                ("-W", _) | ("-m", "64") => {}
                _ if cinch_project::harmless_flags(std::slice::from_ref(&word), &self.folder)
                    .1
                    .is_empty()
                    && word.starts_with('-') =>
                {
                    self.flags.push(word);
                }
                _ => self.leave_out(&word),
            }
        }
    }

    fn add_long_flag(&mut self, name: &str, mut value: impl FnMut() -> String) {
        let check = name.strip_prefix("no-").unwrap_or(name);
        match name {
            "32" | "ILP32" => self.is_32_bit = true,
            "nondet-static" => self.has_nondet_statics = true,
            "malloc-may-fail" | "no-malloc-may-fail" => self.allocation_succeeds = name != check,
            "function" => self.entry = value(),
            "remove-function-body" => self.removed_bodies.push(value()),
            "enforce-contract" | "enforce-contract-rec" => self.enforced.push(value()),
            "replace-call-with-contract" => self.used.push(value()),
            "apply-loop-contracts" => self.applies_loop_contracts = true,
            "no-unwinding-assertions" => {
                self.notes.insert(
                    "it checked loops only up to their bounds, and cinch checks every iteration".into(),
                );
            }
            _ if check == "standard-checks" || CHECKS.iter().any(|own| own.0 == check) => {
                self.switches.push((check.into(), name == check));
            }
            _ if is_listed(IDLE, name) => {}
            _ if is_listed(IDLE_WITH_VALUE, name) => drop(value()),
            _ => self.leave_out(&format!("--{name}")),
        }
    }

    pub fn leave_out(&mut self, what: &str) {
        self.notes.insert(format!("`{what}` is not carried over"));
    }
}
