//! The flags that clang is given: the build's own, as far as they remove no check, and then cinch's.

use std::collections::BTreeSet;
use std::ffi::OsString;

use cinch_ir::{Kind, KindSet};

use crate::options::Options;

/// `-O1` only makes clang emit lifetime markers, inline definitions and the prototypes of callees: no pass
/// of LLVM runs.
const TRANSLATION: &str = "-S -emit-llvm -o - -O1 -Xclang -disable-llvm-passes -fno-strict-aliasing \
    -ffp-contract=off -fcommon -fno-stack-protector -fbracket-depth=4096 -g -gdwarf-5 -gcolumn-info \
    -fdebug-compilation-dir=. -fno-discard-value-names -fno-sanitize=all -fno-sanitize-ignorelist \
    -fno-elide-constructors -fno-color-diagnostics -fno-crash-diagnostics -fmacro-backtrace-limit=0 -ferror-limit=100";

const GUARDS: &str = "-fsanitize=signed-integer-overflow,shift,integer-divide-by-zero,array-bounds,float-cast-overflow \
    -fsanitize-recover=all -fno-sanitize-trap=all";

const GUARDS_OF_KINDS: [(Kind, &str); 2] = [
    (Kind::InvalidValue, "-fsanitize=bool,vla-bound"),
    (
        Kind::InvalidArgument,
        "-fsanitize=nonnull-attribute,returns-nonnull-attribute,nullability-arg,nullability-return",
    ),
];

const STRICT_GUARDS: [(Kind, &str); 2] = [
    (Kind::UnsignedOverflow, "-fsanitize=unsigned-integer-overflow"),
    (Kind::Conversion, "-fsanitize=implicit-integer-truncation,implicit-integer-sign-change"),
];

/// Silencing everything also lets old C through. The rest tell of faults that are folded away.
const WARNINGS: &str = "-Wno-error -Wno-everything -Winteger-overflow -Wshift-overflow -Wshift-sign-overflow \
    -Wshift-negative-value -Wshift-count-overflow -Wshift-count-negative -Wdivision-by-zero -Wliteral-conversion \
    -Wimplicit-function-declaration -Wno-error=implicit-function-declaration";

/// These tell of what clang ignores, and of constant subscripts.
const FURTHER_WARNINGS: &str = "-Wsystem-headers -Wunknown-pragmas -Wignored-pragmas -Wsource-uses-openmp \
    -Wunknown-attributes -Wignored-attributes -Warray-bounds";

/// The warnings would otherwise report what `-fwrapv` defines, and so would the guards.
const WRAPPING: &str = "-fno-sanitize=signed-integer-overflow,shift-base -Wno-integer-overflow -Wno-shift-overflow \
    -Wno-shift-sign-overflow -Wno-shift-negative-value";

/// The starts of flags that would hide a warning or a check, or change how a place is spelt.
const OVERRULED: &str = "--no-warnings -fsanitize -fno-sanitize -fopenmp -fno-openmp -fopenacc -fno-openacc \
    -ftrivial-auto-var-init -fdiagnostics- -fno-diagnostics- -fno-show- -fmessage-length -fdebug-prefix-map";

/// Those that a program can test for, each with the macro that GCC defines for it.
const SANITIZERS: [(&str, Option<&str>); 5] = [
    ("address", Some("__SANITIZE_ADDRESS__")),
    ("thread", Some("__SANITIZE_THREAD__")),
    ("leak", None),
    ("memory", None),
    ("undefined", None),
];

/// What the user's flags say of their build.
#[derive(Default)]
pub struct Build {
    kept: Vec<OsString>,
    /// What follows `-O`.
    optimization: Option<String>,
    sanitizers: BTreeSet<&'static str>,
    stack_protector: Option<&'static str>,
    has_openmp: bool,
    has_openacc: bool,
    wraps: bool,
}

fn is_overruled(flag: &str) -> bool {
    let is_warning =
        flag.starts_with("-W") && !["-Wp,", "-Wl,", "-Wa,"].iter().any(|tool| flag.starts_with(tool));
    is_warning || matches!(flag, "-w" | "-Wp,-w") || OVERRULED.split(' ').any(|start| flag.starts_with(start))
}

fn words(list: &str) -> impl Iterator<Item = OsString> {
    list.split(' ').map(OsString::from)
}

impl Build {
    pub fn new<'f>(flags: impl Iterator<Item = &'f OsString>) -> Self {
        let mut build = Self::default();
        for flag in flags {
            let text = flag.to_str().unwrap_or("");
            build.note(text);
            if is_overruled(text) {
                build.kept.pop_if(|previous| *previous == "-Xclang" || *previous == "-Xpreprocessor");
            } else if let Some(map) = text.strip_prefix("-ffile-prefix-map=") {
                build.kept.push(format!("-fmacro-prefix-map={map}").into());
            } else {
                build.kept.push(flag.clone());
            }
        }
        build
    }

    fn note(&mut self, flag: &str) {
        match flag.split_once('=').unwrap_or((flag, "")) {
            ("-fwrapv" | "-fno-strict-overflow", _) => self.wraps = true,
            ("-fno-wrapv" | "-fstrict-overflow" | "-ftrapv", _) => self.wraps = false,
            (name @ ("-fopenmp" | "-fno-openmp"), _) => self.has_openmp = name == "-fopenmp",
            (name @ ("-fopenacc" | "-fno-openacc"), _) => self.has_openacc = name == "-fopenacc",
            ("-fstack-protector", _) => self.stack_protector = Some("__SSP__=1"),
            ("-fstack-protector-strong", _) => self.stack_protector = Some("__SSP_STRONG__=2"),
            ("-fstack-protector-all", _) => self.stack_protector = Some("__SSP_ALL__=3"),
            ("-fno-stack-protector", _) => self.stack_protector = None,
            ("-fsanitize", list) => {
                let known = SANITIZERS.iter().map(|sanitizer| sanitizer.0);
                self.sanitizers.extend(known.filter(|known| list.split(',').any(|name| name == *known)));
            }
            ("-fno-sanitize", list) => {
                self.sanitizers.retain(|on| !list.split(',').any(|name| name == *on || name == "all"));
            }
            _ if flag.starts_with("-O") => self.optimization = Some(flag[2..].into()),
            _ => {}
        }
    }

    pub fn has_sanitizers(&self) -> bool {
        !self.sanitizers.is_empty()
    }

    /// The flags that are kept, after the macros of those that are overruled.
    pub fn own_flags(&self) -> Vec<OsString> {
        // Some distributions turn this on with `-O1`.
        let mut flags = vec!["-U_FORTIFY_SOURCE".into()];
        match self.optimization.as_deref() {
            None | Some("0") => flags.extend(words("-U__OPTIMIZE__ -D__NO_INLINE__")),
            Some("s" | "z") => flags.push("-D__OPTIMIZE_SIZE__".into()),
            Some(_) => {}
        }
        let of_sanitizers = SANITIZERS.iter().filter(|sanitizer| self.sanitizers.contains(sanitizer.0));
        let of_extensions = [
            self.stack_protector,
            self.has_openmp.then_some("_OPENMP=201511"),
            self.has_openacc.then_some("_OPENACC=201711"),
        ];
        let macros = of_sanitizers.map(|sanitizer| sanitizer.1).chain(of_extensions).flatten();
        flags.extend(macros.map(|name| format!("-D{name}").into()));
        flags.extend(self.kept.iter().cloned());
        flags
    }

    /// With these, `__has_feature` and `__has_builtin` answer as they do in the build.
    pub fn flags_to_preprocess(&self) -> Vec<OsString> {
        let sanitizers = self.sanitizers.iter().map(|name| format!("-fsanitize={name}").into());
        words(TRANSLATION).chain(words("-E -w")).chain(sanitizers).collect()
    }

    pub fn flags_to_compile(&self, options: &Options, strict: KindSet) -> Vec<OsString> {
        let wanted = GUARDS_OF_KINDS.iter().filter(|(kind, _)| !options.unchecked.contains(*kind));
        let wanted = wanted.chain(STRICT_GUARDS.iter().filter(|(kind, _)| strict.contains(*kind)));
        let lists = [TRANSLATION, GUARDS, WARNINGS].into_iter().chain(wanted.map(|guards| guards.1));
        let further = (options.finds_discarded).then_some(FURTHER_WARNINGS);
        lists.chain(further).chain(self.wraps.then_some(WRAPPING)).flat_map(words).collect()
    }
}
