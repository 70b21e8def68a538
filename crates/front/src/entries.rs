//! The functions in which runs start.

use cinch_csyntax::is_listed;
use glob::Pattern;

use crate::Options;

pub const FUZZ_TARGET: &str = "LLVMFuzzerTestOneInput";

pub struct Entry {
    pub text: String,
    pattern: Option<Pattern>,
}

impl Entry {
    /// A malformed pattern is taken as a name, which nothing defines.
    pub fn new(text: &str) -> Self {
        let pattern = text.contains(['*', '?']).then(|| Pattern::new(text).ok()).flatten();
        Self { text: text.into(), pattern }
    }

    /// Those of a library that the files export, or those that the user gave, or the default.
    pub fn all(options: &Options, has_main: bool, is_exported: impl Fn(&str) -> bool) -> Vec<Self> {
        match (&options.declared, &options.entries[..]) {
            (Some(names), _) => {
                names.iter().filter(|name| is_exported(name)).map(|name| Self::new(name)).collect()
            }
            (None, []) => vec![Self::new(if has_main { "main" } else { FUZZ_TARGET })],
            (None, given) => given.iter().map(|text| Self::new(text)).collect(),
        }
    }

    pub fn is_pattern(&self) -> bool {
        self.pattern.is_some()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.pattern.as_ref().map_or(self.text == name, |pattern| pattern.matches(name))
    }

    /// Every caller of a `static` function is in sight, so only its own name asks for it.
    pub fn matches_static(&self, name: &str) -> bool {
        self.text == name
    }
}

/// CMSIS's names for the exceptions of the core.
const CORE_HANDLERS: &str =
    "NMI HardFault MemManage BusFault UsageFault SecureFault SVC DebugMon PendSV SysTick";

/// Whether firmware gives the name to an interrupt handler.
pub fn is_handler_name(name: &str) -> bool {
    name.ends_with("_IRQHandler")
        || name.strip_suffix("_Handler").is_some_and(|stem| is_listed(CORE_HANDLERS, stem))
        || name.starts_with("__vector_")
}
