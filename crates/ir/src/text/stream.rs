//! Words, strings and punctuation. A `;` starts a comment that ends with the line.

use std::fmt::{Display, Write};

use super::Syntax;
use crate::{Module, Symbol};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct ParseError {
    pub line: usize,
    pub message: String,
}

pub struct Printer<'m> {
    module: &'m Module,
    text: String,
    /// Named in a comment at the end of the current line.
    mentioned: Vec<Symbol>,
}

impl<'m> Printer<'m> {
    pub fn new(module: &'m Module) -> Self {
        Self { module, text: String::new(), mentioned: Vec::new() }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.text.push_str(text);
        self
    }

    pub fn word(&mut self, word: impl Display) -> &mut Self {
        if !matches!(self.text.as_bytes().last(), None | Some(b' ' | b'\n' | b'(' | b'[')) {
            self.text.push(' ');
        }
        write!(self.text, "{word}").expect("writing to a string succeeds");
        self
    }

    pub(super) fn put(&mut self, item: &impl Syntax) -> &mut Self {
        item.print(self);
        self
    }

    pub fn flag(&mut self, word: &str, present: bool) -> &mut Self {
        if present { self.word(word) } else { self }
    }

    pub(super) fn labelled(&mut self, label: &str, item: &Option<impl Syntax>) -> &mut Self {
        match item {
            Some(item) => self.word(label).put(item),
            None => self,
        }
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.word('"');
        for &byte in bytes {
            if matches!(byte, b' '..=b'~') && byte != b'"' && byte != b'\\' {
                self.text.push(char::from(byte));
            } else {
                write!(self.text, "\\{byte:02x}").expect("writing to a string succeeds");
            }
        }
        self.text.push('"');
    }

    pub fn mention(&mut self, symbol: Symbol) {
        self.mentioned.push(symbol);
    }

    pub fn end_line(&mut self) {
        let module = self.module;
        for (position, symbol) in std::mem::take(&mut self.mentioned).into_iter().enumerate() {
            let name = match symbol {
                Symbol::Global(id) => module.globals.get(id).map(|global| global.name.as_str()),
                Symbol::Function(id) => module.functions.get(id).map(|function| function.name.as_str()),
            };
            self.raw(if position == 0 { "  ;" } else { "," }).word(name.unwrap_or("?").escape_debug());
        }
        self.text.push('\n');
    }
}

pub struct Parser<'t> {
    text: &'t str,
    pub position: usize,
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, position: usize) -> Self {
        Self { text, position }
    }

    pub fn error(&self, message: impl Into<String>) -> ParseError {
        let line = 1 + self.text.as_bytes()[..self.position].iter().filter(|&&byte| byte == b'\n').count();
        ParseError { line, message: message.into() }
    }

    pub fn expected(&mut self, what: &str) -> ParseError {
        let message = match self.peek() {
            "" => format!("expected {what}, found the end"),
            found => format!("expected {what}, found `{found}`"),
        };
        self.error(message)
    }

    /// The next word or punctuation mark; empty at the end.
    pub fn peek(&mut self) -> &'t str {
        let bytes = self.text.as_bytes();
        while let Some(&byte) = bytes.get(self.position) {
            match byte {
                b';' => self.skip_line(),
                _ if byte.is_ascii_whitespace() => self.position += 1,
                _ => break,
            }
        }
        let rest = &self.text[self.position..];
        let in_word = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
        match rest.bytes().take_while(in_word).count() {
            0 => &rest[..rest.chars().next().map_or(0, char::len_utf8)],
            length => &rest[..length],
        }
    }

    fn skip_line(&mut self) {
        let rest = &self.text[self.position..];
        self.position += rest.find('\n').unwrap_or(rest.len());
    }

    /// Moves past the next `}` that starts a line.
    pub fn skip_body(&mut self) -> Result<(), ParseError> {
        loop {
            let Some(distance) = self.text[self.position..].find('}') else {
                return Err(self.error("the body has no closing `}` at the start of a line"));
            };
            self.position += distance + 1;
            if self.text[..self.position - 1].trim_end_matches([' ', '\t']).ends_with('\n') {
                return Ok(());
            }
        }
    }

    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.peek() == token;
        if found {
            self.position += token.len();
        }
        found
    }

    pub fn expect(&mut self, token: &str) -> Result<&mut Self, ParseError> {
        if self.eat(token) { Ok(self) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    /// Consumes the next word if `read` accepts it.
    pub fn try_word<T>(&mut self, read: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let word = self.peek();
        let item = read(word)?;
        self.position += word.len();
        Some(item)
    }

    pub fn word<T>(&mut self, what: &str, read: impl FnOnce(&str) -> Option<T>) -> Result<T, ParseError> {
        self.try_word(read).ok_or_else(|| self.expected(what))
    }

    pub(super) fn get<T: Syntax>(&mut self) -> Result<T, ParseError> {
        T::parse(self)
    }

    pub(super) fn labelled<T: Syntax>(&mut self, label: &str) -> Result<Option<T>, ParseError> {
        if self.eat(label) { self.get().map(Some) } else { Ok(None) }
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>, ParseError> {
        self.expect("\"")?;
        let mut bytes = Vec::new();
        loop {
            match self.text.as_bytes().get(self.position) {
                None | Some(b'\n') => return Err(self.error("the string has no closing quote")),
                Some(b'"') => break,
                Some(b'\\') => {
                    let digits = self.text.get(self.position + 1..self.position + 3);
                    let byte = digits.and_then(|digits| u8::from_str_radix(digits, 16).ok());
                    bytes.push(byte.ok_or_else(|| self.error("expected two hex digits after `\\`"))?);
                    self.position += 2;
                }
                Some(&byte) => bytes.push(byte),
            }
            self.position += 1;
        }
        self.position += 1;
        Ok(bytes)
    }
}
