//! Finding a module's entities, and reading their heads.

use cinch_ir::{Architecture, DataModel, Target};
use rustc_hash::{FxHashMap, FxHashSet};

use super::body::node;
use super::cursor::{Cursor, Read, ReadError};
use super::types::starts_type;
use super::values::{Spelling, alignment};
use super::{Body, EntityId, Metadata, Name, NodeId, Signature, TypeId, Typed, Types, unescape};

const X86_64_LAYOUT: &str = "e-i64:64-i128:128-f80:128";
const I386_LAYOUT: &str = "e-p:32:32-i128:128-f64:32:64-f80:32";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntityKind {
    Function,
    Variable,
    Alias,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    /// Made up by the compiler.
    Private,
    Internal,
    External,
    Weak,
    /// A tentative definition.
    Common,
    /// An inline definition, which stands in for one in another file.
    Inline,
}

#[derive(Clone, Copy)]
pub struct Entity<'t> {
    /// Still escaped.
    pub name: &'t str,
    pub kind: EntityKind,
    pub linkage: Linkage,
    pub is_defined: bool,
    pub is_constant: bool,
    pub is_thread_local: bool,
    /// A declaration names its debug information in front of its type.
    subprogram: Option<NodeId>,
    /// At the entity's type.
    start: Cursor<'t>,
}

impl Entity<'_> {
    pub fn line(&self) -> u32 {
        self.start.line
    }

    pub fn linker_name(&self) -> String {
        // `\01` only tells LLVM not to decorate an `asm` label.
        String::from_utf8_lossy(&unescape(self.name.trim_start_matches("\\01"))).into_owned()
    }
}

/// A variable or an alias.
pub struct Variable<'t> {
    pub ty: TypeId,
    pub initializer: Option<Typed<'t>>,
    pub align_bytes: Option<u32>,
    pub debug: Option<NodeId>,
}

pub struct Reader<'t> {
    pub target: Target,
    pub types: Types,
    pub entities: Vec<Entity<'t>>,
    pub metadata: Metadata<'t>,
    /// LLVM's optimiser has run: only it infers `local_unnamed_addr`.
    pub is_optimized: bool,
    pub has_module_assembly: bool,
    pub text: &'t str,
    by_name: FxHashMap<&'t str, EntityId>,
    no_return_groups: FxHashSet<&'t str>,
    pub(super) named_types: FxHashMap<&'t str, (Cursor<'t>, Option<TypeId>)>,
    pub(super) locals: FxHashMap<Spelling<'t>, Name>,
    pub(super) depth: u32,
}

/// The functions that other files can call, without reading the module.
pub fn defined_functions(text: &str) -> impl Iterator<Item = &str> {
    let heads = text.lines().filter_map(|line| line.strip_prefix("define "));
    heads.filter(|head| !head.starts_with("internal ")).filter_map(|head| {
        let name = &head[head.find('@')?..];
        Cursor::new(name).name(b'@').ok()
    })
}

impl<'t> Reader<'t> {
    /// `data_model` serves text that does not state its layout.
    pub fn new(text: &'t str, data_model: DataModel) -> Read<Self> {
        let mut reader = Self {
            target: Target { architecture: Architecture::X86, data_model },
            types: Types::new(X86_64_LAYOUT, 64),
            entities: Vec::new(),
            metadata: Metadata::default(),
            is_optimized: false,
            has_module_assembly: false,
            text,
            by_name: FxHashMap::default(),
            no_return_groups: FxHashSet::default(),
            named_types: FxHashMap::default(),
            locals: FxHashMap::default(),
            depth: 0,
        };
        let (mut layout, mut triple) = (None, None);
        let input = &mut Cursor::new(text);
        input.skip_blank_lines();
        while !input.is_at_end() {
            if input.eat_word("target") {
                let slot = if input.word() == "triple" { &mut triple } else { &mut layout };
                input.expect(b'=')?;
                *slot = Some((input.string()?, input.line));
            } else {
                reader.index_item(input)?;
            }
            input.skip_blank_lines();
        }
        reader.set_target(layout, triple)?;
        Ok(reader)
    }

    fn set_target(&mut self, layout: Option<(&str, u32)>, triple: Option<(&str, u32)>) -> Read<()> {
        let unsupported = |(text, line): (&str, u32)| ReadError {
            line,
            message: format!("the target `{text}` is not supported; compile for x86-64, i386 or AArch64"),
        };
        if let Some(triple) = triple {
            (self.target.architecture, self.target.data_model) = match triple.0.split('-').next() {
                Some("x86_64" | "amd64") => (Architecture::X86, DataModel::Lp64),
                Some("i386" | "i486" | "i586" | "i686") => (Architecture::X86, DataModel::Ilp32),
                Some("aarch64" | "arm64") => (Architecture::Arm, DataModel::Lp64),
                Some(name) if name.starts_with("arm") => (Architecture::Arm, DataModel::Ilp32),
                _ => return Err(unsupported(triple)),
            };
        }
        let usual = if self.target.data_model == DataModel::Lp64 { X86_64_LAYOUT } else { I386_LAYOUT };
        let layout = layout.unwrap_or((usual, 1));
        let pointer =
            layout.0.split('-').find_map(|item| item.strip_prefix("p:").or(item.strip_prefix("p0:")));
        self.target.data_model = match pointer.and_then(|item| item.split(':').next()) {
            _ if layout.0.starts_with('E') => return Err(unsupported(layout)),
            None | Some("64") => DataModel::Lp64,
            Some("32") => DataModel::Ilp32,
            Some(_) => return Err(unsupported(layout)),
        };
        self.types = Types::new(layout.0, self.target.pointer_bits());
        Ok(())
    }

    fn index_item(&mut self, input: &mut Cursor<'t>) -> Read<()> {
        match input.peek() {
            b'!' => {
                if let Ok(id) = node(input) {
                    input.expect(b'=')?;
                    self.metadata.insert(id, input.take_line());
                    return Ok(());
                }
            }
            b'%' => {
                let name = input.name(b'%')?;
                input.expect(b'=')?;
                input.expect_word("type")?;
                self.named_types.insert(name, (*input, None));
                input.skip_token()?;
            }
            b'@' => {
                let name = input.name(b'@')?;
                input.expect(b'=')?;
                let entity = self.head(input, EntityKind::Variable)?;
                self.add(Entity { name, ..entity })?;
                return skip_continued_line(input);
            }
            b'$' | b'^' => {}
            _ => match input.peek_word() {
                "define" | "declare" => return self.index_function(input),
                "attributes" => {
                    input.word();
                    let group = input.name(b'#')?;
                    if input.take_line().split(' ').any(|word| word == "noreturn") {
                        self.no_return_groups.insert(group);
                    }
                    return Ok(());
                }
                "module" => self.has_module_assembly = true,
                "source_filename" | "uselistorder" | "uselistorder_bb" => {}
                _ => return Err(input.expected("a function, a global, a type or metadata")),
            },
        }
        input.take_line();
        Ok(())
    }

    fn index_function(&mut self, input: &mut Cursor<'t>) -> Read<()> {
        let is_defined = input.word() == "define";
        let entity = self.head(input, EntityKind::Function)?;
        while input.peek() != b'@' && !input.is_at_line_end() {
            input.skip_token()?;
        }
        let name = input.name(b'@')?;
        self.add(Entity { name, is_defined, ..entity })?;
        input.skip_token()?;
        let mut line = input.take_line();
        self.is_optimized |= is_defined && line.starts_with("local_unnamed_addr");
        if is_defined && !line.trim_end().ends_with('}') {
            while !line.starts_with('}') {
                if input.is_at_end() {
                    return Err(entity.start.error(format!("the body of `@{name}` has no end")));
                }
                line = input.take_line();
            }
        }
        Ok(())
    }

    /// Reads the words in front of an entity's type.
    fn head(&self, input: &mut Cursor<'t>, kind: EntityKind) -> Read<Entity<'t>> {
        let mut entity = Entity {
            name: "",
            kind,
            linkage: Linkage::External,
            is_defined: true,
            is_constant: false,
            is_thread_local: false,
            subprogram: None,
            start: *input,
        };
        while !starts_type(input) {
            match input.peek_word() {
                "private" | "appending" => entity.linkage = Linkage::Private,
                "internal" => entity.linkage = Linkage::Internal,
                "weak" | "weak_odr" | "linkonce" | "linkonce_odr" => entity.linkage = Linkage::Weak,
                "common" => entity.linkage = Linkage::Common,
                "available_externally" => entity.linkage = Linkage::Inline,
                "extern_weak" => (entity.linkage, entity.is_defined) = (Linkage::Weak, false),
                "external" => entity.is_defined = false,
                "dbg" => {
                    input.word();
                    entity.subprogram = Some(node(input)?);
                    continue;
                }
                "constant" => entity.is_constant = true,
                "thread_local" => entity.is_thread_local = true,
                "alias" => entity.kind = EntityKind::Alias,
                "ifunc" => (entity.kind, entity.is_defined) = (EntityKind::Alias, false),
                _ if input.is_at_line_end() => return Err(input.expected("a type")),
                _ => {}
            }
            input.skip_token()?;
        }
        Ok(Entity { start: *input, ..entity })
    }

    fn add(&mut self, entity: Entity<'t>) -> Read<()> {
        if self.by_name.insert(entity.name, EntityId(self.entities.len())).is_some() {
            return Err(entity.start.error(format!("`@{}` is declared twice", entity.name)));
        }
        self.entities.push(entity);
        Ok(())
    }

    pub fn find(&self, name: &str) -> Option<EntityId> {
        self.by_name.get(name).copied()
    }

    pub fn variable(&mut self, id: EntityId) -> Read<Variable<'t>> {
        let entity = self.entities[id.0];
        let input = &mut { entity.start };
        let ty = self.ty(input)?;
        let initializer = if entity.kind == EntityKind::Alias {
            if input.peek() == b'(' {
                input.skip_token()?;
            }
            input.expect(b',')?;
            Some(if starts_type(input) { self.typed(input)? } else { self.value(input, TypeId::POINTER)? })
        } else {
            entity.is_defined.then(|| self.value(input, ty)).transpose()?
        };
        let mut variable = Variable { ty, initializer, align_bytes: None, debug: None };
        while !input.is_at_line_end() {
            if input.eat_word("align") {
                variable.align_bytes = Some(alignment(input)?);
            } else if input.eat_word("dbg") {
                variable.debug = Some(node(input)?);
            } else {
                input.skip_token()?;
            }
        }
        Ok(variable)
    }

    pub fn signature(&mut self, id: EntityId) -> Read<Signature<'t>> {
        self.read_signature(&mut { self.entities[id.0].start }, id)
    }

    pub fn body(&mut self, id: EntityId) -> Read<(Signature<'t>, Body<'t>)> {
        let mut input = self.entities[id.0].start;
        let signature = self.read_signature(&mut input, id)?;
        input.skip_blank_lines();
        input.expect(b'{')?;
        let body = self.read_body(input, &signature)?;
        Ok((signature, body))
    }

    fn read_signature(&mut self, input: &mut Cursor<'t>, id: EntityId) -> Read<Signature<'t>> {
        let result = self.ty(input)?;
        input.name(b'@')?;
        input.expect(b'(')?;
        let listed = self.list(input, b')', |reader, input| {
            if input.eat_word("...") {
                return Ok(None);
            }
            let (ty, attributes) = (reader.ty(input)?, reader.attributes(input)?);
            Ok(Some((ty, attributes, (input.peek() == b'%').then(|| input.name(b'%')).transpose()?)))
        })?;
        let mut signature = Signature {
            result,
            variadic: listed.last() == Some(&None),
            parameters: listed.into_iter().flatten().collect(),
            no_return: false,
            subprogram: self.entities[id.0].subprogram,
        };
        while !input.is_at_line_end() && input.peek() != b'{' {
            if input.eat(b'#') {
                signature.no_return |= self.no_return_groups.contains(input.word());
            } else if input.eat_word("dbg") {
                signature.subprogram = Some(node(input)?);
            } else {
                signature.no_return |= input.peek_word() == "noreturn";
                input.skip_token()?;
            }
        }
        Ok(signature)
    }
}

/// Skips a line, and the further lines that its brackets span.
fn skip_continued_line(input: &mut Cursor) -> Read<()> {
    let mut ahead = *input;
    if !ahead.take_line().trim_end().ends_with([',', '[', '{', '(']) {
        *input = ahead;
        return Ok(());
    }
    while !input.is_at_line_end() {
        input.skip_token()?;
    }
    Ok(())
}
