//! Reading operands, constants and their attributes.

use cinch_ir::{FloatFormat, Type};

use super::cursor::{Cursor, MAX_DEPTH, Read, TOO_DEEP};
use super::{Attributes, Name, Reader, Shape, TypeId, Typed, Value, vocabulary};

/// The words that start a value; any other word in front of one is an attribute.
const VALUE_WORDS: &str = "true false null none undef poison zeroinitializer c splat asm blockaddress \
    dso_local_equivalent no_cfi ptrauth getelementptr bitcast addrspacecast ptrtoint ptrtoaddr inttoptr trunc \
    zext sext fptrunc fpext fptoui fptosi uitofp sitofp add sub mul udiv sdiv urem srem and or xor shl lshr \
    ashr fneg fadd fsub fmul fdiv frem icmp fcmp select extractelement insertelement shufflevector \
    extractvalue insertvalue";

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Spelling<'t> {
    Number(usize),
    Text(&'t str),
}

fn is_attribute(word: &str) -> bool {
    word == "noundef"
        || word.starts_with(|c: char| c.is_ascii_lowercase())
            && !word.starts_with("f0x")
            && !VALUE_WORDS.split(' ').any(|known| known == word)
}

impl<'t> Reader<'t> {
    pub(super) fn nested<T>(
        &mut self,
        input: &mut Cursor<'t>,
        read: impl FnOnce(&mut Self, &mut Cursor<'t>) -> Read<T>,
    ) -> Read<T> {
        if self.depth == MAX_DEPTH {
            return Err(input.error(TOO_DEEP));
        }
        self.depth += 1;
        let result = read(self, input);
        self.depth -= 1;
        result
    }

    /// Items between commas, up to and including `close`.
    pub(super) fn list<T>(
        &mut self,
        input: &mut Cursor<'t>,
        close: u8,
        mut item: impl FnMut(&mut Self, &mut Cursor<'t>) -> Read<T>,
    ) -> Read<Vec<T>> {
        let mut items = Vec::new();
        input.skip_blank_lines();
        while !input.eat(close) {
            if !items.is_empty() {
                input.expect(b',')?;
                input.skip_blank_lines();
            }
            items.push(item(self, input)?);
            input.skip_blank_lines();
        }
        Ok(items)
    }

    pub(super) fn local(&mut self, spelling: &'t str) -> Name {
        self.intern(spelling.parse().map_or(Spelling::Text(spelling), Spelling::Number))
    }

    pub(super) fn intern(&mut self, spelling: Spelling<'t>) -> Name {
        let next = Name(self.locals.len());
        *self.locals.entry(spelling).or_insert(next)
    }

    pub(super) fn attributes(&mut self, input: &mut Cursor<'t>) -> Read<Attributes> {
        let mut attributes = Attributes::default();
        while is_attribute(input.peek_word()) {
            match input.word() {
                "noundef" => attributes.is_defined = true,
                "nonnull" => attributes.is_nonnull = true,
                "dereferenceable" => {
                    attributes.dereferenceable_bytes = Some(input.parenthesized(Cursor::number)?)
                }
                "sret" => attributes.is_result = true,
                "align" if input.peek() != b'(' => attributes.align_bytes = Some(input.alignment()?),
                "byval" => attributes.by_value = Some(input.parenthesized(|input| self.ty(input))?),
                "elementtype" => attributes.element = Some(input.parenthesized(|input| self.ty(input))?),
                word => self.annotations.note(vocabulary::keyword(word)),
            }
            if input.peek() == b'(' {
                input.skip_token()?;
            }
        }
        Ok(attributes)
    }

    pub(super) fn typed(&mut self, input: &mut Cursor<'t>) -> Read<Typed<'t>> {
        let ty = self.ty(input)?;
        self.value(input, ty)
    }

    pub(super) fn value(&mut self, input: &mut Cursor<'t>, ty: TypeId) -> Read<Typed<'t>> {
        let value = match input.peek() {
            b'%' => Value::Local(self.local(input.name(b'%')?)),
            b'@' => {
                let name = input.name(b'@')?;
                Value::Entity(self.find(name).ok_or_else(|| input.error(format!("unknown name `@{name}`")))?)
            }
            b'0'..=b'9' | b'-' | b'+' => self.number(input, ty)?,
            _ => self.nested(input, |reader, input| reader.constant(input, ty))?,
        };
        Ok(Typed { ty, value })
    }

    fn constant(&mut self, input: &mut Cursor<'t>, ty: TypeId) -> Read<Value<'t>> {
        for (open, close) in [(b'[', b']'), (b'{', b'}'), (b'<', b'>')] {
            if input.eat(open) {
                let is_packed = open == b'<' && input.eat(b'{');
                let elements = self.list(input, if is_packed { b'}' } else { close }, Self::typed)?;
                if is_packed {
                    input.expect(close)?;
                }
                let expected = |index| self.types.element(ty, index).map(|element| element.1);
                let agrees = elements.len() as u64 == self.types.element_count(ty)
                    && elements.iter().zip(0..).all(|(element, index)| expected(index) == Some(element.ty));
                if !agrees {
                    return Err(input.error("a constant does not match its type"));
                }
                return Ok(Value::Aggregate(elements));
            }
        }
        if input.starts_with("f0x") {
            return self.number(input, ty);
        }
        if is_attribute(input.peek_word()) || input.peek_word().is_empty() {
            return Err(input.expected("a value"));
        }
        Ok(match input.word() {
            "true" => Value::Bits(1),
            "false" | "null" => Value::Bits(0),
            "zeroinitializer" | "none" => Value::Zero,
            "undef" | "poison" => Value::Undefined,
            "c" => Value::String(input.string()?),
            "dso_local_equivalent" | "no_cfi" => self.value(input, ty)?.value,
            "ptrauth" => input.skip_token().map(|()| Value::Unsupported("a signed pointer"))?,
            "splat" => Value::Splat(Box::new(input.parenthesized(|input| self.typed(input))?)),
            "blockaddress" => input.parenthesized(|input| {
                input.name(b'@')?;
                input.expect(b',')?;
                input.name(b'%').map(Value::Label)
            })?,
            "asm" => {
                // `sideeffect` and its kin change nothing here. In Intel's syntax, too, `$0` is an operand.
                while !input.word().is_empty() {}
                let template = input.string()?;
                input.expect(b',')?;
                let constraints = input.string()?;
                let sources = template.trim().is_empty().then(|| tied_inputs(constraints)).flatten();
                sources.map_or(Value::Assembly(Box::new([template, constraints])), Value::Barrier)
            }
            opcode => Value::Expression(Box::new(self.operation(input, opcode, true)?)),
        })
    }

    fn number(&self, input: &mut Cursor<'t>, ty: TypeId) -> Read<Value<'t>> {
        let word = input.peek_word();
        let value = match *self.types.shape(ty) {
            Shape::Scalar(Type::Int(width)) => {
                let bits = word.parse::<i128>().map(|signed| signed as u128).or_else(|_| word.parse());
                bits.ok().map(|bits| Value::Bits(bits & (u128::MAX >> (128 - width))))
            }
            Shape::Scalar(Type::Float(format)) => float_bits(word, format).map(Value::Bits),
            Shape::Exotic(129..) => Some(Value::Wide(word)),
            Shape::Exotic(_) => Some(Value::Unsupported("a number of an unusual type")),
            _ => None,
        };
        let value = value.ok_or_else(|| input.expected("a constant of the stated type"))?;
        input.word();
        Ok(value)
    }
}

fn float_bits(word: &str, format: FloatFormat) -> Option<u128> {
    let hex = |prefix| u128::from_str_radix(word.strip_prefix(prefix)?, 16).ok();
    if let Some(bits) = hex("f0x") {
        return Some(bits);
    }
    // Both `float` and `double` are written as a `double`.
    let double = || hex("0x").map(|bits| f64::from_bits(bits as u64)).or_else(|| word.parse().ok());
    match format {
        FloatFormat::Half => hex("0xH"),
        FloatFormat::Extended => hex("0xK"),
        FloatFormat::Quad => hex("0xL").map(|halves| halves.rotate_left(64)),
        FloatFormat::Double => Some(double()?.to_bits().into()),
        FloatFormat::Single => {
            let double = double()?;
            // A cast may change a NaN's payload.
            let nan = (double.to_bits() >> 63 << 31 | 0xff << 23 | double.to_bits() >> 29 & 0x7f_ffff) as u32;
            Some(if double.is_nan() { nan } else { (double as f32).to_bits() }.into())
        }
    }
}

/// For each output of some assembly, the argument that shares its register. Absent if one has none.
fn tied_inputs(constraints: &str) -> Option<Vec<usize>> {
    let (outputs, inputs): (Vec<_>, Vec<_>) = constraints.split(',').partition(|one| one.starts_with('='));
    let source = |(number, output): (usize, &&str)| {
        inputs.iter().position(|input| input.parse() == Ok(number)).filter(|_| !output.contains('*'))
    };
    outputs.iter().enumerate().map(source).collect()
}
