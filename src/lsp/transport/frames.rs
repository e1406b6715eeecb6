//! Reads LSP frames. Whatever arrives, reading goes on at the next header.

use std::io::{self, BufRead, BufReader, Read};

use tower_lsp::jsonrpc::Id;

use super::request_id;

pub const MAX_FRAME_BYTES: u64 = 128 << 20;
const BUFFER_BYTES: u64 = 64 << 10;
/// Of a line that is no header, only the end matters: a header may be glued to it.
const KEPT_LINE_BYTES: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    Body(Vec<u8>),
    /// This is returned as soon as the header is read. If the id is not known by then, it is returned a
    /// second time when the id is found.
    TooLarge(Id),
    BadHeader,
}

pub struct FrameReader<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// The length of a refused frame whose id has not been seen.
    unidentified: Option<u64>,
}

impl<R: Read> FrameReader<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(BUFFER_BYTES as usize, input), line: Vec::new(), unidentified: None }
    }

    /// Fails at the end of the input.
    pub fn read(&mut self) -> io::Result<Frame> {
        if let Some(length) = self.unidentified.take()
            && let Some(id) = self.identify(length)?
        {
            return Ok(Frame::TooLarge(id));
        }
        let Some(length) = self.read_header()? else { return Ok(Frame::BadHeader) };
        if length > MAX_FRAME_BYTES {
            // The body is neither awaited nor skipped by its length, which may be a lie.
            let id = self.leading_id();
            self.unidentified = id.is_none().then_some(length);
            return Ok(Frame::TooLarge(id.unwrap_or(Id::Null)));
        }
        let mut body = vec![0; length as usize];
        self.input.read_exact(&mut body)?;
        Ok(Frame::Body(body))
    }

    /// Clients write the id either before the params or after them.
    fn identify(&mut self, length: u64) -> io::Result<Option<Id>> {
        self.input.fill_buf()?;
        if let Some(id) = self.leading_id() {
            return Ok(Some(id));
        }
        if self.read_line(length)? {
            return Ok(None);
        }
        Ok(Some(request_id::after_params(&std::mem::take(&mut self.line))).filter(|id| *id != Id::Null))
    }

    fn leading_id(&self) -> Option<Id> {
        request_id::before_fault(self.input.buffer()).filter(|id| *id != Id::Null)
    }

    /// The stated length, or `None` for a header without a usable one.
    fn read_header(&mut self) -> io::Result<Option<u64>> {
        let (mut length, mut started) = (None, false);
        loop {
            self.read_line(u64::MAX)?;
            let line = String::from_utf8_lossy(&std::mem::take(&mut self.line)).to_ascii_lowercase();
            if let Some((_, value)) = line.rsplit_once("content-length:") {
                let digits = Some(value.trim())
                    .filter(|value| !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_digit()));
                length = digits.map(|digits| digits.parse().unwrap_or(u64::MAX));
            }
            if line.trim().is_empty() && started {
                return Ok(length);
            }
            started |= !line.trim().is_empty();
        }
    }

    /// Completes `self.line`. False if that takes more than `most` bytes.
    fn read_line(&mut self, mut most: u64) -> io::Result<bool> {
        while most > 0 && !self.line.ends_with(b"\n") {
            match self.input.by_ref().take(most.min(BUFFER_BYTES)).read_until(b'\n', &mut self.line)? {
                0 => return Err(io::ErrorKind::UnexpectedEof.into()),
                read => most -= read as u64,
            }
            self.line.drain(..self.line.len().saturating_sub(KEPT_LINE_BYTES));
        }
        Ok(self.line.ends_with(b"\n"))
    }
}
