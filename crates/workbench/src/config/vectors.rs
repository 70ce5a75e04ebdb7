//! A config's own test vectors, and the operand sizes that they give.

use ciphers::Cipher;
use toml::Spanned;

use super::document::Document;
use super::schema;
use crate::Error;
use crate::address::hex_bytes;

/// No device has more SRAM than this.
pub(super) const MAX_OPERAND_BYTES: usize = 8192;

/// A known answer, most significant byte first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Vector {
    pub key: Option<Vec<u8>>,
    /// The key as prepared elsewhere.
    pub context: Option<Vec<u8>>,
    pub plaintext: Vec<u8>,
    pub ciphertext: Vec<u8>,
}

/// Operand sizes in bytes, as far as they are known.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct KnownSizes {
    pub key: Option<usize>,
    pub block: Option<usize>,
    pub context: Option<usize>,
}

impl KnownSizes {
    pub fn of(model: Option<Cipher>, context: Option<usize>) -> Self {
        Self {
            key: model.map(Cipher::key_bytes),
            block: model.map(|_| Cipher::BLOCK_BYTES),
            context,
        }
    }

    /// Reads a vector. It sets the sizes that are not yet known, and must fit the others.
    pub fn read(
        &mut self,
        vector: &Spanned<schema::Vector>,
        document: &Document,
    ) -> Result<Vector, Error> {
        let field = |text: &Spanned<String>, size: &mut Option<usize>| {
            document.parse(text, |text| {
                let bytes = hex_bytes(text)?;
                match *size.get_or_insert(bytes.len()) {
                    expected if expected != bytes.len() => {
                        Err(format!("this is {} bytes long, and should be {expected}", bytes.len()))
                    }
                    length if length > MAX_OPERAND_BYTES => {
                        Err(format!("this is longer than the limit of {MAX_OPERAND_BYTES} bytes"))
                    }
                    _ => Ok(bytes),
                }
            })
        };
        let written = vector.get_ref();
        if written.key.is_none() && written.context.is_none() {
            return Err(document.error(vector.span(), "a vector needs a `key` or a `context`"));
        }
        Ok(Vector {
            key: written.key.as_ref().map(|text| field(text, &mut self.key)).transpose()?,
            context: written
                .context
                .as_ref()
                .map(|text| field(text, &mut self.context))
                .transpose()?,
            plaintext: field(&written.plaintext, &mut self.block)?,
            ciphertext: field(&written.ciphertext, &mut self.block)?,
        })
    }
}
