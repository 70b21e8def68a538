//! The functions that a header declares, with their types as its includer sees them.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{CType, CTypeId, Module, bare, spell_type};

pub struct Declarations {
    /// It has only types.
    pub module: Module,
    pub prototypes: Vec<Prototype>,
    /// For each function type.
    pub signatures: FxHashMap<CTypeId, Signature>,
    pub pointers_to_const: FxHashSet<CTypeId>,
    /// Each member that is `counted_by` another, with that one.
    pub counted_members: Vec<(String, String)>,
}

#[derive(Clone)]
pub struct Signature {
    pub result: CTypeId,
    pub parameters: Vec<CTypeId>,
    pub is_variadic: bool,
}

pub struct Prototype {
    pub name: String,
    pub signature: Signature,
    pub spelling: Spelling,
}

/// What the text of a prototype says beyond its types.
#[derive(Clone, Default)]
pub struct Spelling {
    pub parameters: Vec<SpeltParameter>,
    /// Each name, with its arguments.
    pub attributes: Vec<(String, Vec<String>)>,
    /// The comment that stands right above or below it.
    pub comment: String,
    /// It stands in the header itself, and not in one that is included.
    pub is_own: bool,
    /// It is there for the header's own functions and macros to call.
    pub is_internal: bool,
    /// A macro of the same name would replace a plain call.
    pub is_hidden: bool,
}

#[derive(Clone, Default)]
pub struct SpeltParameter {
    pub name: Option<String>,
    /// What stands in its brackets, or in its `counted_by`.
    pub count: Option<String>,
    pub is_nonnull: bool,
}

impl Declarations {
    /// The type behind any typedefs.
    pub fn bare_id(&self, mut ty: CTypeId) -> CTypeId {
        while let CType::Typedef { target, .. } = self.module.types[ty] {
            ty = target;
        }
        ty
    }

    pub fn bare(&self, ty: CTypeId) -> &CType {
        bare(&self.module, ty)
    }

    pub fn points_to_const(&self, ty: CTypeId) -> bool {
        self.pointers_to_const.contains(&self.bare_id(ty))
    }

    /// Absent unless it is the type of a pointer to a function.
    pub fn signature_behind(&self, ty: CTypeId) -> Option<&Signature> {
        let &CType::Pointer(target) = self.bare(ty) else { return None };
        self.signatures.get(&self.bare_id(target))
    }

    /// The declaration of a variable, with each `const` that is not its own.
    pub fn declare(&self, ty: CTypeId, declarator: &str) -> String {
        match self.module.types[ty] {
            CType::Pointer(target) if self.pointers_to_const.contains(&ty) => match self.module.types[target]
            {
                CType::Pointer(_) => self.declare(target, &format!("const *{declarator}")),
                _ => format!("const {}", self.declare(target, &format!("*{declarator}"))),
            },
            CType::Pointer(target) => self.declare(target, &format!("*{declarator}")),
            CType::Array { element, length } => {
                let length = length.map(|length| length.to_string()).unwrap_or_default();
                self.declare(element, &format!("({declarator})[{length}]"))
            }
            _ => match self.signatures.get(&ty) {
                Some(signature) => {
                    let parameters = signature.parameters.iter().map(|&ty| self.declare(ty, ""));
                    let mut all: Vec<String> = parameters.collect();
                    all.extend((signature.is_variadic && !all.is_empty()).then(|| "...".to_owned()));
                    self.declare(signature.result, &format!("({declarator})({})", all.join(", ")))
                }
                None => format!("{} {declarator}", spell_type(&self.module, ty)).trim_end().to_owned(),
            },
        }
    }
}
