//! Calls of functions.

use cinch_ir::{Call, CastOp, Check, Constant, FloatFormat, Gap, Op, Operand, Pointee, Signedness, Type};
use smallvec::smallvec;

use super::function::{Builder, Scalars, address_of};
use super::{Lower, plain_call, unsupported};
use crate::library::is_supplied;
use crate::read::{self, Argument, EntityKind, Traits, Value};

/// What `alloca` promises on every supported target.
const STACK_ALIGN_BYTES: u32 = 16;

impl<'t> Builder<'_, 't> {
    pub fn call(&mut self, call: &read::Call<'t>) -> Lower<Scalars> {
        let (mut is_opaque, mut is_sigsetjmp, mut pointee) = (false, false, Pointee::default());
        match self.source.uncast(&call.callee).value {
            Value::Barrier(ref sources) => return self.barrier(sources, call),
            Value::Assembly(ref text) => return self.assembly(text[0], text[1], call),
            Value::Entity(id) if self.translator.reader.entities[id.0].kind == EntityKind::Function => {
                let name = self.translator.reader.entities[id.0].name;
                if let Some(intrinsic) = name.strip_prefix("llvm.") {
                    return self.intrinsic(intrinsic, call);
                }
                if self.translator.lacks_body(id) {
                    match (name, &call.arguments[..]) {
                        ("alloca", [size]) => return self.alloca(size, call),
                        // The second fills in `__cpu_model`, which no file defines, and so describes any processor.
                        ("__ubsan_handle_builtin_unreachable" | "__cpu_indicator_init", _) => {
                            return Ok(Scalars::new());
                        }
                        ("sigsetjmp" | "__sigsetjmp", _) => is_sigsetjmp = true,
                        _ if name.starts_with("__ubsan_handle_") => {
                            return unsupported("a sanitizer's report");
                        }
                        _ => is_opaque = !is_supplied(name) && !self.translator.context.is_runtime,
                    }
                    if is_opaque && self.annotations().traits.contains(Traits::RETURNS_TWICE) {
                        self.emit(Op::Gap(Gap::partial(format!("the second return of `{name}`"))));
                    }
                } else if call.result == read::TypeId::POINTER && !self.translator.context.is_runtime {
                    pointee.ty = self.translator.pointee_of_result(id);
                }
            }
            _ if self.is_va_arg_marker(&call.callee) => return self.marked_va_arg(call),
            _ => {}
        }
        // `kcfi` only hardens a call through a pointer.
        if let Some((tag, _)) = call.bundles.iter().find(|bundle| bundle.0 != "kcfi") {
            self.emit(Op::Gap(Gap::doubtful(format!("LLVM's operand bundle `{tag}`"))));
        }
        let results = self.translator.scalar_types(call.result)?;
        let callee = self.scalar(&call.callee)?;
        let (fixed, rest) = call.arguments.split_at(call.fixed_count);
        let mut arguments = Vec::with_capacity(fixed.len());
        for argument in fixed {
            arguments.extend(self.argument(argument, is_opaque)?);
            // The callee copies such a struct without asking where it lay.
            if let (Some(_), Some(align_bytes), Some(&address)) =
                (argument.attributes.by_value, argument.attributes.align_bytes, arguments.last())
                && self.type_of(address) == Type::Pointer
            {
                self.check(Check::Aligned { address, align_bytes });
            }
        }
        let variadic = self.variadic_arguments(rest, is_opaque)?;
        let jump = is_sigsetjmp.then(|| arguments.clone());
        let results =
            self.emit_call(Call { variadic, pointee, ..plain_call(callee, arguments, Vec::new()) }, results);
        // The signal mask is the C library's, so that is told of each return. Clean-up handlers save none.
        if let (Some(&[buffer, saves_mask]), &[result]) = (jump.as_deref(), &results[..])
            && !matches!(saves_mask, Operand::Constant(Constant::Bits(_, 0)))
        {
            self.call_library("__cinch_after_sigsetjmp", &[buffer, saves_mask, result], &[])?;
        }
        Ok(results)
    }

    fn barrier(&mut self, sources: &[usize], call: &read::Call<'t>) -> Lower<Scalars> {
        let mut outputs = Scalars::new();
        for argument in sources.iter().filter_map(|&source| call.arguments.get(source)) {
            outputs.extend(self.scalars(&argument.operand)?);
        }
        // Linux hides a pointer from the compiler by passing it through as an integer.
        if let (&[only], Some(ty)) = (&outputs[..], self.types().scalar(call.result))
            && self.type_of(only) != ty
            && self.width_bits(self.type_of(only)) == self.width_bits(ty)
        {
            outputs[0] = self.cast(CastOp::Reinterpret, only, ty);
        }
        if self.make_up(&outputs, call.result)? { Ok(outputs) } else { unsupported("inline assembly") }
    }

    /// An opaque callee may overwrite all that a pointer reaches, so the address of a member reaches only it.
    pub fn argument(&mut self, argument: &Argument<'t>, is_opaque: bool) -> Lower<Scalars> {
        let scalars = self.scalars(&argument.operand)?;
        if is_opaque
            && let address = self.source.uncast(&argument.operand)
            && let Some(field) = self.field_at(address)
            && self.types().scalar(field.ty).is_some()
            && (field.index > 0 || matches!(address.value, Value::Local(_)))
            && let [base] = scalars[..]
        {
            return Ok(smallvec![self.narrow(base, self.types().size_bytes(field.ty))]);
        }
        Ok(scalars)
    }

    /// Gives the call results of these types.
    fn emit_call(&mut self, mut call: Call, results: impl Iterator<Item = Type>) -> Scalars {
        call.results.extend(results.map(|ty| self.body.values.push(ty)));
        let scalars = call.results.iter().copied().map(Operand::Value).collect();
        self.emit(Op::Call(Box::new(call)));
        scalars
    }

    pub fn call_library(&mut self, name: &str, arguments: &[Operand], results: &[Type]) -> Lower<Scalars> {
        let parameters: Vec<_> = arguments.iter().map(|&argument| self.type_of(argument)).collect();
        let symbol = self.translator.library_function(name, &parameters, results)?;
        let call = plain_call(address_of(symbol, 0), arguments.to_vec(), Vec::new());
        Ok(self.emit_call(call, results.iter().copied()))
    }

    /// Calls the variant of a `math.h` function that fits the first argument.
    pub fn call_math(&mut self, name: &str, arguments: &[Operand], result: Type) -> Lower<Operand> {
        let is_x86 = self.translator.reader.target.architecture == cinch_ir::Architecture::X86;
        let suffix = match arguments.first().map(|&first| self.type_of(first)) {
            Some(Type::Float(FloatFormat::Single)) => "f",
            Some(Type::Float(FloatFormat::Double)) => "",
            Some(Type::Float(FloatFormat::Extended)) => "l",
            Some(Type::Float(FloatFormat::Quad)) if !is_x86 => "l",
            _ => return unsupported(format!("`{name}` of an unusual type")),
        };
        Ok(self.call_library(&format!("{name}{suffix}"), arguments, &[result])?[0])
    }

    /// With builtins off, a program that declares `alloca` itself calls it like any function.
    fn alloca(&mut self, size: &Argument<'t>, call: &read::Call<'t>) -> Lower<Scalars> {
        let size = self.scalar(&size.operand)?;
        let count = self.resize(size, self.size_type(), Signedness::Unsigned);
        let address = self.define(Type::Pointer, |result| Op::StackAllocate {
            result,
            count,
            element_bytes: 1,
            align_bytes: STACK_ALIGN_BYTES,
            name: None,
            ty: None,
        });
        Ok(smallvec![self.resize(address, self.scalar_type(call.result)?, Signedness::Unsigned)])
    }
}
