//! The primitives that `runtime/primitives.h` describes.

use std::ffi::CString;

use cinch_ir::Kind;
use cinch_memory::ByteSet;
use cinch_semantics::{Primitive, host};
use cinch_verdict::ObjectClass;

use super::{Arguments, Process};
use crate::layout::{object_of, offset_of};
use crate::memory::{BAD_ACCESS, Fill};
use crate::outcome::Halt;

const FUEL_PER_HOST_FUNCTION: u64 = 400;

impl Process<'_> {
    pub(super) fn call_primitive(
        &mut self,
        primitive: Primitive,
        arguments: &Arguments,
    ) -> Result<u64, Halt> {
        use Primitive as P;
        let (&[first, second, third, ..], semantics) = (arguments, self.program.semantics);
        let live_block = || self.memory.block_of(first).filter(|&index| self.memory.blocks[index].is_live);
        let size = u64::from(self.memory.object(first).readable_bytes);
        Ok(match primitive {
            P::Choose => self.choose_results(u32::MAX)?,
            P::Select => {
                if first == 0 {
                    third
                } else {
                    second
                }
            }
            P::Havoc | P::MakeInput => self.overwrite(first, second, ByteSet::EMPTY).map(|()| 0)?,
            P::HavocOutside => self.overwrite(first, second, ByteSet(third)).map(|()| 0)?,
            P::Create | P::CreatePages => {
                self.memory.create(ObjectClass::Library, first, self.unwritten())?
            }
            P::CreateLike => self.memory.create(ObjectClass::Library, size, Fill::Zero)?,
            P::MakeReadOnly | P::Destroy => {
                let index = live_block().ok_or(BAD_ACCESS)?;
                if primitive == P::Destroy {
                    self.memory.end(index)
                } else {
                    self.memory.make_read_only(index)
                }
                0
            }
            P::RequireReadable | P::OutputBytes => self.memory.read(first, second).map(|_| 0)?,
            P::RequireWritable => self.memory.write(first, second).map(|_| 0)?,
            P::Span => self.span(arguments)?,
            P::CommonSpan => self.common_span(arguments)?,
            P::LastPosition => self.last_position(arguments)?,
            P::PartOfInteger => self.part_of_integer(arguments)?,
            P::Peek => self.memory.rest(first).first().copied().unwrap_or(0).into(),
            P::ObjectSize => size,
            P::ObjectOffset => offset_of(first) as u64,
            P::SameObject => (object_of(first) == object_of(second)).into(),
            P::ForAll => return Err(Halt::Stopped),
            P::ObjectNumber => object_of(first) as u64,
            P::IsOnHeap => live_block()
                .is_some_and(|index| self.memory.blocks[index].class != ObjectClass::Library)
                .into(),
            P::CanRead => (object_of(first) != 0 && self.memory.read(first, second).is_ok()).into(),
            P::CanWrite => (object_of(first) != 0 && self.memory.write(first, second).is_ok()).into(),
            P::BadFormat if semantics.checks(Kind::Vararg) => return Err(Halt::Fault(Kind::Vararg)),
            P::Fail => {
                return Err(Halt::Fault(Kind::from_name(self.memory.text(first)).unwrap_or(Kind::Assertion)));
            }
            P::Checks => {
                Kind::from_name(self.memory.text(first)).is_some_and(|kind| semantics.checks(kind)).into()
            }
            P::Unsupported | P::OpaqueAssembly | P::CoveredUpTo => return Err(Halt::Stopped),
            P::ResourceFails => self.runs_out()?.into(),
            P::IsLibraryIdeal => semantics.policies.has_ideal_library.into(),
            P::ReadsErrorState => (*self
                .reads_error_state
                .get_or_insert_with(|| cinch_semantics::reads_error_state(self.program.module)))
            .into(),
            P::Libm => {
                self.memory.burn(FUEL_PER_HOST_FUNCTION)?;
                let name = self.memory.text(first);
                host::FUNCTIONS.iter().find(|function| function.0 == name).ok_or(Halt::Stopped)?.1(
                    second, third,
                )
            }
            P::ParseFloat(format) => {
                self.memory.burn(FUEL_PER_HOST_FUNCTION)?;
                host::parse_float(
                    &CString::new(self.memory.read(first, second)?).map_err(|_| Halt::Stopped)?,
                    format,
                )
            }
            P::PrintDouble => self.print_double(arguments)?,
            P::Output
            | P::BadFormat
            | P::Gap
            | P::NoteAssumption
            | P::NoteBytes
            | P::NoteInteger
            | P::NoteDouble
            | P::NoteFailure
            | P::InexactIf => 0,
        })
    }

    fn print_double(
        &mut self,
        &[target, size, format, precision, value, _]: &Arguments,
    ) -> Result<u64, Halt> {
        self.memory.burn(FUEL_PER_HOST_FUNCTION)?;
        let mut text = host::print_double(self.memory.text(format), precision as i32, f64::from_bits(value))
            .ok_or(Halt::Stopped)?;
        let length = text.len() as u64;
        text.push(0);
        self.memory.write_bytes(target, &text[..size.min(length + 1) as usize]).map(|()| length)
    }
}
