//! `malloc` and its kin. Where C leaves a choice, these do what glibc does.

use cinch_smt::{BinaryOp, CompareOp, OverflowOp};
use cinch_verdict::{ObjectClass, StopReason};

use crate::domain::Domain;
use crate::halt::Step;
use crate::machine::Machine;
use crate::memory::contents::Contents;
use crate::value::{ObjectId, Value};

/// That of `max_align_t`, in both data models.
pub const BLOCK_ALIGNMENT: u32 = 16;

impl<D: Domain> Machine<'_, D> {
    /// A new block, unless the allocation fails. Even an empty block has an address of its own.
    fn allocate(&mut self, function: &str, size: D::Word, align_bytes: u32) -> Step<Option<ObjectId>> {
        self.observations.allocated = true;
        if self.semantics.malloc_may_fail {
            // No object is so large that a difference of pointers into it could overflow.
            let (happens_to_fail, is_too_large) =
                (self.choose(1), self.domain.compare(CompareOp::SLt, self.pointer_bits, size, D::ZERO));
            let fails = self.domain.or(1, happens_to_fail, is_too_large);
            if self.domain.decide(fails)? {
                self.note_failed_allocation(function);
                return Ok(None);
            }
        }
        let site = self.sites.unnamed(ObjectClass::Heap, self.state.location());
        Ok(Some(self.create(ObjectClass::Heap, site, size, align_bytes)))
    }

    pub(super) fn malloc(&mut self, function: &str, size: &Value<D>, align_bytes: u32) -> Step<Value<D>> {
        let size = self.size_of(size)?;
        Ok(pointer_to(self.allocate(function, size, align_bytes)?))
    }

    pub(super) fn malloc_aligned(
        &mut self,
        function: &str,
        alignment: &Value<D>,
        size: &Value<D>,
    ) -> Step<Value<D>> {
        let alignment = self.size_of(alignment)?;
        let Some(alignment) = D::as_small(alignment).and_then(|alignment| u32::try_from(alignment).ok())
        else {
            return Err(StopReason::Unsupported("an alignment that depends on the input".into()).into());
        };
        self.malloc(function, size, alignment.max(BLOCK_ALIGNMENT))
    }

    pub(super) fn calloc(&mut self, count: &Value<D>, size: &Value<D>) -> Step<Value<D>> {
        let width = self.pointer_bits;
        let (count, size) = (self.size_of(count)?, self.size_of(size)?);
        let too_large = self.domain.overflows(OverflowOp::UnsignedMul, width, count, size);
        if self.semantics.is_competition() && !self.semantics.malloc_may_fail {
            let fits = self.domain.not(1, too_large);
            self.domain.assume(fits)?;
        } else if self.domain.decide(too_large)? {
            return Ok(Value::ZERO);
        }
        let total = self.domain.binary(BinaryOp::Mul, width, count, size);
        let block = self.allocate("calloc", total, BLOCK_ALIGNMENT)?;
        if let Some(block) = block {
            self.state.objects.get_mut(block).contents = Contents::zeroed();
        }
        Ok(pointer_to(block))
    }

    /// Always moves the block, since C makes the old pointer invalid either way.
    pub(super) fn realloc(&mut self, pointer: &Value<D>, size: &Value<D>) -> Step<Value<D>> {
        let Some(old) = self.block_to_free(pointer)? else {
            return self.malloc("realloc", size, BLOCK_ALIGNMENT);
        };
        let (width, size) = (self.pointer_bits, self.size_of(size)?);
        let is_empty = self.domain.equal(width, size, D::ZERO);
        if self.domain.decide(is_empty)? {
            self.state.objects.end(old, self.state.location());
            return Ok(Value::ZERO);
        }
        let old_size = self.state.objects.get(old).size;
        let shrinks = self.domain.below(width, size, old_size);
        let kept = self.domain.select(width, shrinks, size, old_size);
        self.build_pointers(old, pointer.origin, D::ZERO, kept, None)?;
        let Some(new) = self.allocate("realloc", size, BLOCK_ALIGNMENT)? else { return Ok(Value::ZERO) };
        let contents = self.state.objects.get(old).contents.clone();
        self.state.objects.get_mut(new).contents.copy(D::ZERO, kept, contents, D::ZERO);
        self.work += D::as_small(kept).map_or(0, |length| length.min(1 << 16) / 16);
        self.state.objects.end(old, self.state.location());
        Ok(Value::pointer(new, D::ZERO))
    }

    pub(super) fn free(&mut self, pointer: &Value<D>) -> Step<()> {
        if let Some(block) = self.block_to_free(pointer)? {
            self.state.objects.end(block, self.state.location());
        }
        Ok(())
    }

    pub(super) fn alloca(&mut self, size: &Value<D>) -> Step<Value<D>> {
        let site = self.sites.unnamed(ObjectClass::Stack, self.state.location());
        self.allocate_on_stack(site, size, D::small(1), BLOCK_ALIGNMENT)
    }
}

fn pointer_to<D: Domain>(block: Option<ObjectId>) -> Value<D> {
    block.map_or(Value::ZERO, |block| Value::pointer(block, D::ZERO))
}
