//! Places, names and C types, from debug information.

use std::collections::hash_map::Entry;
use std::path::Path;

use cinch_ir::{CType, CTypeId, Field, FileId, Place, Signedness, SourceFile};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Origin, Translator};
use crate::read::{EntityId, Metadata, Node, NodeId};

/// Bounds every walk along references, which malformed metadata could close into a cycle.
const MAX_CHAIN: usize = 4096;

/// Which scopes lie inside one block.
pub(super) type Insides = FxHashMap<NodeId, bool>;

#[derive(Default)]
pub struct Cache {
    files: FxHashMap<String, FileId>,
    /// By the node of a file or of a scope.
    file_of: FxHashMap<NodeId, FileId>,
    parents: FxHashMap<NodeId, Option<NodeId>>,
    types: FxHashMap<Option<NodeId>, CTypeId>,
    /// Types that have an id but no contents yet. A queue, since structs chain thousands deep.
    unfilled: Vec<(NodeId, CTypeId)>,
    /// By the number of a function's entity.
    result_pointees: FxHashMap<usize, Option<CTypeId>>,
    latest: Option<(NodeId, Location)>,
}

#[derive(Clone, Copy, Default)]
pub struct Location {
    pub place: Option<Place>,
    pub scope: Option<NodeId>,
}

#[derive(Default)]
pub struct Description {
    pub name: Option<String>,
    pub ty: Option<CTypeId>,
    pub place: Option<Place>,
    pub scope: Option<NodeId>,
}

impl Translator<'_> {
    fn file_named(&mut self, path: String) -> FileId {
        let files = &mut self.unit.module.files;
        *self.debug.files.entry(path).or_insert_with_key(|path| files.push(SourceFile { path: path.clone() }))
    }

    fn file(&mut self, id: NodeId) -> Option<FileId> {
        if let Some(&file) = self.debug.file_of.get(&id) {
            return Some(file);
        }
        let node = self.reader.metadata.node(id);
        if node.kind != "DIFile" {
            let file =
                node.reference("file").filter(|&file| self.reader.metadata.node(file).kind == "DIFile");
            let file = self.file(file?)?;
            self.debug.file_of.insert(id, file);
            return Some(file);
        }
        let (name, directory) = (node.string("filename")?, node.string("directory").unwrap_or_default());
        let is_here =
            directory == "." || std::env::current_dir().is_ok_and(|here| here == Path::new(&directory));
        let path = if is_here { name } else { Path::new(&directory).join(name).display().to_string() };
        // Some versions of clang keep a leading `./` and some drop it.
        let is_input = path.trim_start_matches("./") == self.context.path.trim_start_matches("./");
        let file = self.file_named(if is_input { self.context.path.to_owned() } else { path });
        self.debug.file_of.insert(id, file);
        Some(file)
    }

    /// Without debug information, the LLVM text is the only source there is.
    pub(super) fn text_place(&mut self, line: u32) -> Option<Place> {
        let file =
            (self.context.origin == Origin::Text).then(|| self.file_named(self.context.path.to_owned()))?;
        Some(Place { file, line, column: 0 })
    }

    pub(super) fn declared_at(&mut self, node: Node) -> Option<Place> {
        let line = node.number("line").filter(|&line| line > 0)?;
        Some(Place { file: self.file(node.reference("file")?)?, line, column: 0 })
    }

    pub(super) fn location(&mut self, id: NodeId) -> Location {
        if let Some((latest, location)) = self.debug.latest
            && latest == id
        {
            return location;
        }
        let node = self.reader.metadata.node(id);
        let line = node.number("line").filter(|&line| line > 0);
        let scope = line.and(node.reference("scope"));
        let column = node.number("column").unwrap_or(0);
        let file = scope.and_then(|scope| self.file(scope));
        let place = file.zip(line).map(|(file, line)| Place { file, line, column });
        let location = Location { place, scope };
        self.debug.latest = Some((id, location));
        location
    }

    /// The block that a scope stands for; absent for a function's outermost one.
    pub(super) fn block_of(&self, mut scope: NodeId) -> Option<NodeId> {
        for _ in 0..MAX_CHAIN {
            let node = self.reader.metadata.node(scope);
            match node.kind {
                "DILexicalBlockFile" => scope = node.reference("scope")?,
                kind => return (kind == "DILexicalBlock").then_some(scope),
            }
        }
        None
    }

    /// `known` has the answers for this block so far. Without them, each of `n` nested scopes would take `n` steps.
    pub(super) fn is_inside(&mut self, scope: NodeId, block: NodeId, known: &mut Insides) -> bool {
        let (mut chain, mut next) = (Vec::new(), Some(scope));
        let is_inside = loop {
            match next {
                Some(scope) if scope == block => break true,
                Some(scope) => match known.entry(scope) {
                    Entry::Occupied(answer) => break *answer.get(),
                    // This also ends a cycle in malformed metadata.
                    Entry::Vacant(answer) => {
                        answer.insert(false);
                        chain.push(scope);
                        let metadata = &self.reader.metadata;
                        let parent = || metadata.node(scope).reference("scope");
                        next = *self.debug.parents.entry(scope).or_insert_with(parent);
                    }
                },
                None => break false,
            }
        };
        if is_inside {
            known.extend(chain.into_iter().map(|scope| (scope, true)));
        }
        is_inside
    }

    pub(super) fn describe_global(&mut self, expression: NodeId) -> Description {
        let metadata = &self.reader.metadata;
        metadata.node(expression).reference("var").map(|variable| self.describe(variable)).unwrap_or_default()
    }

    pub(super) fn describe(&mut self, variable: NodeId) -> Description {
        let node = self.reader.metadata.node(variable);
        if node.has_flag("DIFlagArtificial") {
            return Description::default();
        }
        let ty = self.filled_c_type(node.reference("type"));
        Description {
            name: node.string("name"),
            ty: Some(ty),
            place: self.declared_at(node),
            scope: node.reference("scope"),
        }
    }

    /// What the function's result is declared to point to, unless that is `void`.
    pub(super) fn pointee_of_result(&mut self, function: EntityId) -> Option<CTypeId> {
        if let Some(&known) = self.debug.result_pointees.get(&function.0) {
            return known;
        }
        let subprogram = self.reader.signature(function).ok()?.annotations.debug;
        let metadata = &self.reader.metadata;
        let target = subprogram.and_then(|subprogram| {
            let types = metadata.follow(metadata.follow(metadata.node(subprogram), "type"), "types");
            let result = metadata.node(peel(metadata, types.members().next()?, is_transparent).0?);
            let target =
                result.reference("baseType").filter(|_| result.field("tag") == Some("DW_TAG_pointer_type"));
            peel(metadata, target, is_transparent).0.and(target)
        });
        let pointee = target.map(|target| self.filled_c_type(Some(target)));
        self.debug.result_pointees.insert(function.0, pointee);
        pointee
    }

    pub(super) fn type_of_result(&mut self, subprogram: NodeId) -> Option<CTypeId> {
        let metadata = &self.reader.metadata;
        let function_type = peel(metadata, metadata.node(subprogram).reference("type"), is_transparent).0?;
        let result = metadata.follow(metadata.node(function_type), "types").members().next()?;
        Some(self.filled_c_type(result))
    }

    /// The nodes that have a type, but for those that were seen before, in a fixed order.
    pub(super) fn described_types(&self, seen: &mut FxHashSet<NodeId>) -> Vec<(NodeId, CTypeId)> {
        let all = self.debug.types.iter().filter_map(|(&node, &ty)| Some((node?, ty)));
        let mut fresh: Vec<_> = all.filter(|described| seen.insert(described.0)).collect();
        fresh.sort_by_key(|described| described.0.0);
        fresh
    }

    pub(super) fn filled_c_type(&mut self, id: Option<NodeId>) -> CTypeId {
        let ty = self.c_type(id);
        while let Some((node, id)) = self.debug.unfilled.pop() {
            self.unit.module.types[id] = self.read_c_type(self.reader.metadata.node(node));
        }
        ty
    }

    fn c_type(&mut self, id: Option<NodeId>) -> CTypeId {
        if let Some(&known) = self.debug.types.get(&id) {
            return known;
        }
        let bare = peel(&self.reader.metadata, id, is_qualifier).0;
        let ty = *self.debug.types.entry(bare).or_insert_with(|| {
            let ty = self.unit.module.types.push(CType::Void);
            self.debug.unfilled.extend(bare.map(|node| (node, ty)));
            ty
        });
        self.debug.types.insert(id, ty);
        ty
    }

    fn read_c_type(&mut self, node: Node) -> CType {
        let name = node.string("name");
        let size_bytes = node.number::<u64>("size").unwrap_or(0).div_ceil(8);
        let tagged = |keyword: &str| format!("{keyword} {}", name.as_deref().unwrap_or("(unnamed)"));
        let base = node.reference("baseType");
        match node.field("tag").unwrap_or(node.kind) {
            "DW_TAG_pointer_type" => CType::Pointer(self.c_type(base)),
            "DW_TAG_typedef" => CType::Typedef { name: name.unwrap_or_default(), target: self.c_type(base) },
            "DW_TAG_structure_type" => {
                CType::Record { name: tagged("struct"), size_bytes, fields: self.fields(node) }
            }
            "DW_TAG_union_type" => {
                CType::Record { name: tagged("union"), size_bytes, fields: self.fields(node) }
            }
            "DW_TAG_enumeration_type" => {
                let underlying = peel(&self.reader.metadata, base, is_transparent).0;
                let signedness = signedness(underlying.map_or(node, |id| self.reader.metadata.node(id)));
                CType::Integer { name: tagged("enum"), size_bytes, signedness }
            }
            "DW_TAG_array_type" if node.has_flag("DIFlagVector") => {
                CType::Opaque { name: "vector".into(), size_bytes }
            }
            "DW_TAG_array_type" => self.array(node),
            "DIBasicType" => match (name.unwrap_or_default(), node.field("encoding").unwrap_or("")) {
                (name, "DW_ATE_float") => CType::Float { name, size_bytes },
                (name, _) if name.starts_with("complex") => CType::Opaque { name, size_bytes },
                (name, _) => CType::Integer { name, size_bytes, signedness: signedness(node) },
            },
            "DISubroutineType" => CType::Opaque { name: "function".into(), size_bytes },
            _ => CType::Opaque { name: name.unwrap_or_default(), size_bytes },
        }
    }

    fn elements(&self, node: Node) -> Vec<NodeId> {
        self.reader.metadata.follow(node, "elements").members().flatten().collect()
    }

    fn array(&mut self, node: Node) -> CType {
        let length = |range| self.reader.metadata.node(range).number("count");
        let lengths: Vec<_> = self.elements(node).into_iter().map(length).collect();
        let mut element = self.c_type(node.reference("baseType"));
        for &length in lengths.iter().skip(1).rev() {
            element = self.unit.module.types.push(CType::Array { element, length });
        }
        CType::Array { element, length: lengths.first().copied().flatten() }
    }

    fn fields(&mut self, record: Node) -> Vec<Field> {
        let mut fields = Vec::new();
        for member in self.elements(record) {
            let member = self.reader.metadata.node(member);
            if member.field("tag") == Some("DW_TAG_member") {
                fields.push(Field {
                    name: member.string("name").unwrap_or_default(),
                    ty: self.c_type(member.reference("baseType")),
                    offset_bits: member.number("offset").unwrap_or(0),
                    width_bits: member.number("size").filter(|_| member.has_flag("DIFlagBitField")),
                });
            }
        }
        fields
    }

    /// For each pointer parameter of a function's type, what it points to and whether that is `const`.
    pub(super) fn pointees_of_parameters(&mut self, function_type: Option<NodeId>) -> Vec<(CTypeId, bool)> {
        let metadata = &self.reader.metadata;
        let Some(function_type) = peel(metadata, function_type, is_transparent).0 else { return Vec::new() };
        let parameters = metadata.follow(metadata.node(function_type), "types").members().skip(1);
        let pointee = |parameter| {
            let pointer = metadata.node(peel(metadata, parameter, is_transparent).0?);
            let (target, is_wrapper) = (pointer.reference("baseType"), |tag: &str| {
                is_transparent(tag) || tag == "DW_TAG_array_type"
            });
            (pointer.field("tag")? == "DW_TAG_pointer_type")
                .then(|| (target, peel(metadata, target, is_wrapper).1))
        };
        let pointees: Vec<_> = parameters.filter_map(pointee).collect();
        pointees.into_iter().map(|(target, is_const)| (self.filled_c_type(target), is_const)).collect()
    }
}

fn is_qualifier(tag: &str) -> bool {
    matches!(
        tag,
        "DW_TAG_const_type" | "DW_TAG_volatile_type" | "DW_TAG_restrict_type" | "DW_TAG_atomic_type"
    )
}

pub(super) fn is_transparent(tag: &str) -> bool {
    is_qualifier(tag) || tag == "DW_TAG_typedef"
}

/// The type under its wrappers, and whether `const` was among them.
pub(super) fn peel(
    metadata: &Metadata,
    mut id: Option<NodeId>,
    is_wrapper: fn(&str) -> bool,
) -> (Option<NodeId>, bool) {
    let mut is_const = false;
    for _ in 0..MAX_CHAIN {
        let node = id.map(|id| metadata.node(id)).unwrap_or_default();
        let Some(tag) = node.field("tag").filter(|tag| is_wrapper(tag)) else { break };
        is_const |= tag == "DW_TAG_const_type";
        id = node.reference("baseType");
    }
    (id, is_const)
}

fn signedness(node: Node) -> Signedness {
    match node.field("encoding") {
        Some("DW_ATE_signed" | "DW_ATE_signed_char") => Signedness::Signed,
        _ => Signedness::Unsigned,
    }
}
