//! A coarse meaning for inline assembly that only computes numbers: each of its outputs gets any value.
//!
//! The template must consist of x86 instructions that cannot jump, and that touch no memory but their operands. A
//! `memory` clobber then adds nothing. Any other assembly ends a path of the search, and only abstract interpretation
//! goes on past it.

use cinch_ir::{Architecture, Operand, Signedness, Type};

use super::function::{Builder, Scalars};
use super::{Lower, unsupported};
use crate::read;

/// Without the suffix for a size.
const PLAIN_INSTRUCTIONS: &str = "mov add adc sub sbb and or xor not neg inc dec cmp test mul imul xchg xadd cmpxchg \
    bsf bsr bswap popcnt lzcnt tzcnt shl shr sal sar rol ror rcl rcr shld shrd nop pause mfence lfence sfence cli sti \
    rdtsc rdtscp rdrand cpuid in out";
/// Their offset can lead out of a memory operand.
const BIT_TESTS: &str = "bt bts btr btc";
const CONDITIONAL_INSTRUCTIONS: [&str; 2] = ["set", "cmov"];
const PREFIXES: [&str; 2] = ["lock", "rep"];
const SECTION_STARTS: [&str; 2] = [".section", ".pushsection"];
const SECTION_ENDS: [&str; 2] = [".previous", ".popsection"];
/// In another section these make a table, as Linux does of its `lock` prefixes.
const DATA_DIRECTIVES: [&str; 4] = [".align", ".balign", ".long", ".quad"];

fn is_number(text: &str) -> bool {
    let digits = text.trim_start_matches('-');
    digits.starts_with(|c: char| c.is_ascii_digit())
        && digits.chars().all(|c| c.is_ascii_hexdigit() || c == 'x')
}

/// An operand of the C statement, an immediate number, or a register that holds no address of its own.
fn is_plain_operand(operand: &str) -> bool {
    if let Some(register) = operand.strip_prefix('%') {
        return matches!(
            register.trim_start_matches(['e', 'r']).as_bytes(),
            [b'a'..=b'd', b'x' | b'l' | b'h']
        );
    }
    let Some(rest) = operand.strip_prefix('$') else { return false };
    // The modifiers for sizes keep a register a register. Others can make an address of a number.
    let sized = rest.strip_prefix('{').and_then(|inner| inner.strip_suffix('}')?.split_once(':'));
    match sized {
        Some((number, modifier)) => is_number(number) && matches!(modifier, "b" | "h" | "w" | "k" | "q"),
        None => is_number(rest.strip_prefix('$').unwrap_or(rest)),
    }
}

fn only_computes(template: &str, has_memory_operand: bool) -> bool {
    let mut is_elsewhere = false;
    template.lines().flat_map(|line| line.split(';')).all(|statement| {
        let labelled = statement.split_once(':').filter(|(label, _)| is_number(label.trim()));
        let statement = labelled.map_or(statement, |(_, rest)| rest);
        let mut words = (statement.split([' ', '\t', ',']))
            .filter(|word| !word.is_empty())
            .skip_while(|word| PREFIXES.contains(word));
        let Some(first) = words.next() else { return true };
        if SECTION_STARTS.contains(&first) || SECTION_ENDS.contains(&first) {
            is_elsewhere = SECTION_STARTS.contains(&first);
            return SECTION_ENDS.contains(&first) || words.next() == Some(".smp_locks");
        }
        let stem = first.strip_suffix(['b', 'w', 'l', 'q']);
        let is_among = |list: &str| list.split(' ').any(|known| known == first || Some(known) == stem);
        let is_plain = is_among(PLAIN_INSTRUCTIONS)
            || is_among(BIT_TESTS) && !has_memory_operand
            || CONDITIONAL_INSTRUCTIONS
                .iter()
                .any(|start| first.starts_with(start) && first.len() <= start.len() + 4);
        if is_elsewhere { DATA_DIRECTIVES.contains(&first) } else { is_plain && words.all(is_plain_operand) }
    })
}

fn words_of(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !(c.is_ascii_alphanumeric() || c == '_'));
    words.filter(|word| word.starts_with(|c: char| !c.is_ascii_digit()))
}

/// A pointer that was made up would not lead where the real one does.
fn is_word(ty: Type) -> bool {
    matches!(ty, Type::Int(..=64))
}

impl<'t> Builder<'_, 't> {
    /// GCC requires of assembly that it does only what its constraints say, and that only `asm goto` jumps.
    fn opaque_assembly(
        &mut self,
        template: &str,
        constraints: &str,
        call: &read::Call<'t>,
        results: &[Type],
    ) -> Lower<Scalars> {
        // A function may have the name of an instruction.
        let mut named = template
            .split(['\n', ';'])
            .flat_map(|statement| words_of(statement).skip_while(|word| PREFIXES.contains(word)).skip(1));
        let is_defined = |word: &str| {
            self.translator.reader.entities.iter().any(|entity| entity.is_defined && entity.name == word)
        };
        let returns = |word: &str| matches!(word.trim_end_matches(['l', 'q']), "ret" | "iret" | "sysret");
        if named.any(is_defined) || words_of(template).any(returns) {
            return unsupported("inline assembly");
        }
        let writes_memory =
            constraints.split(',').any(|one| one == "~{memory}" || one.starts_with('=') && one.contains('*'));
        let calls = words_of(template).any(|word| word.starts_with("call") || word.starts_with("jmp"));
        let mut operands = Vec::new();
        for argument in &call.arguments {
            operands.extend(self.scalars(&argument.operand)?);
        }
        let flag = |is_set: bool| Operand::Constant(cinch_ir::Constant::Bits(Type::Int(32), is_set.into()));
        for operand in operands {
            let word = self.resize(operand, Type::Int(64), Signedness::Unsigned);
            self.call_library("__cinch_opaque_assembly", &[word, flag(false), flag(calls)], &[])?;
        }
        let nothing = Operand::Constant(cinch_ir::Constant::Bits(Type::Int(64), 0));
        self.call_library("__cinch_opaque_assembly", &[nothing, flag(writes_memory), flag(false)], &[])?;
        if results.iter().any(|&ty| self.width_bits(ty) > 64) {
            return unsupported("inline assembly");
        }
        self.any_words(results)
    }

    fn any_words(&mut self, types: &[Type]) -> Lower<Scalars> {
        let mut outputs = Scalars::new();
        for &ty in types {
            let word = self.call_library("__cinch_choose_long_long", &[], &[Type::Int(64)])?[0];
            outputs.push(self.resize(word, ty, Signedness::Unsigned));
        }
        Ok(outputs)
    }

    /// `runtime/assembly.c` has the functions that it calls.
    pub fn assembly(&mut self, template: &str, constraints: &str, call: &read::Call<'t>) -> Lower<Scalars> {
        let results: Vec<Type> = self.translator.scalar_types(call.result)?.collect();
        let has_memory_operand = constraints.contains('*');
        let is_x86 = self.translator.reader.target.architecture == Architecture::X86;
        let is_wanted = self.translator.context.approximates_assembly && is_x86;
        let yields_words = results.iter().copied().all(is_word);
        let template = read::unescape_text(template);
        let takes_words = call.arguments.iter().all(|argument| {
            self.types()
                .scalar(argument.attributes.element.unwrap_or(argument.operand.ty))
                .is_some_and(is_word)
        });
        if !is_wanted {
            return unsupported("inline assembly");
        } else if !(yields_words && takes_words && only_computes(&template, has_memory_operand)) {
            return self.opaque_assembly(&template, constraints, call, &results);
        }
        if has_memory_operand || !results.is_empty() {
            self.call_library("__cinch_assembly", &[], &[])?;
        }
        // An output that is a result has no argument, and neither has a clobber.
        let has_argument = |one: &&str| one.contains('*') || !one.starts_with(['=', '~']);
        let mut written = Vec::new();
        for (constraint, argument) in constraints.split(',').filter(has_argument).zip(&call.arguments) {
            let operand = self.scalar(&argument.operand)?;
            let element = argument.attributes.element.filter(|_| constraint.contains('*'));
            match element.filter(|&ty| self.types().scalar(ty).is_some_and(is_word)) {
                Some(ty) => {
                    let size_bytes = self.types().size_bytes(ty).into();
                    let range =
                        [operand, Operand::Constant(cinch_ir::Constant::Bits(self.size_type(), size_bytes))];
                    self.call_library("__cinch_assembly_reads", &range, &[])?;
                    written.extend(constraint.starts_with('=').then_some(range));
                }
                None if is_word(self.type_of(operand)) => {
                    let word = self.resize(operand, Type::Int(64), Signedness::Unsigned);
                    self.call_library("__cinch_assembly_takes", &[word], &[])?;
                }
                None => return unsupported("inline assembly"),
            }
        }
        for range in written {
            self.call_library("__cinch_havoc", &range, &[])?;
        }
        self.any_words(&results)
    }
}

#[cfg(test)]
mod tests {
    use super::only_computes;

    #[test]
    fn only_instructions_that_stay_within_their_operands_count() {
        let locked =
            ".pushsection .smp_locks,\"a\"\n.balign 4\n.long 671f - .\n.popsection\n671:\n\tlock; incl $0";
        for template in ["rdtsc", "rep; nop", "addl $$1, $0; sete ${1:b}", "xorl %eax, %eax", locked] {
            assert!(only_computes(template, true), "{template}");
        }
        for template in [
            "jmp 1f",
            "call f",
            "syscall",
            "divl $1",
            "rep; movsb",
            ".byte 0xc3",
            "btsl $1, $0",
            "movl $$1, ($0)",
            "movl $$1, x",
            "movl $$1, 4096",
            "movq $$x, $0",
            "movq %rsp, $0",
            "movq %gs:$1, $0",
            "incl ${0:a}",
        ] {
            assert!(!only_computes(template, true), "{template}");
        }
    }
}
