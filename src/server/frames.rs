//! Reads LSP frames. Whatever arrives, reading goes on at the next header.

use std::io::{self, BufRead, BufReader, Read};

pub const MAX_FRAME_BYTES: u64 = 128 << 20;
/// Of a line that is no header, only the end matters: a header may be glued to it.
const KEPT_LINE_BYTES: usize = 256;

#[derive(Debug, PartialEq, Eq)]
pub enum Frame {
    Body(Vec<u8>),
    /// With as much of the body as had arrived.
    TooLarge(Vec<u8>),
    BadHeader,
}

pub struct Frames<R> {
    input: BufReader<R>,
    /// A frame was refused before any of its body, and so its id, had arrived.
    awaits_refused_body: bool,
}

impl<R: Read> Frames<R> {
    pub fn new(input: R) -> Self {
        Self { input: BufReader::with_capacity(64 * 1024, input), awaits_refused_body: false }
    }

    /// Fails at the end of the input.
    pub fn read(&mut self) -> io::Result<Frame> {
        if std::mem::take(&mut self.awaits_refused_body) && self.input.fill_buf()?.starts_with(b"{") {
            return Ok(Frame::TooLarge(self.input.buffer().to_vec()));
        }
        let Some(length) = self.read_header()? else { return Ok(Frame::BadHeader) };
        if length > MAX_FRAME_BYTES {
            // The body is not skipped by its length, which may be a lie.
            let start = Some(self.input.buffer()).filter(|start| start.starts_with(b"{")).unwrap_or_default();
            self.awaits_refused_body = self.input.buffer().is_empty();
            return Ok(Frame::TooLarge(start.to_vec()));
        }
        let mut body = vec![0; length as usize];
        self.input.read_exact(&mut body)?;
        Ok(Frame::Body(body))
    }

    /// The stated length, or `None` for a header without a usable one.
    fn read_header(&mut self) -> io::Result<Option<u64>> {
        let (mut length, mut started) = (None, false);
        loop {
            let line = self.read_line()?.to_ascii_lowercase();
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

    fn read_line(&mut self) -> io::Result<String> {
        let mut line = Vec::new();
        while !line.ends_with(b"\n") {
            if self.input.by_ref().take(64 * 1024).read_until(b'\n', &mut line)? == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            line.drain(..line.len().saturating_sub(KEPT_LINE_BYTES));
        }
        Ok(String::from_utf8_lossy(&line).into_owned())
    }
}
