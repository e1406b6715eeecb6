//! Reads files that are compressed with Zstandard, as agents keep sessions that have not been used for a while.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

const MAGIC_NUMBER: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub fn is_compressed(start: &[u8]) -> bool {
    start.starts_with(&MAGIC_NUMBER)
}

/// Unlike ruzstd's own reader, this one goes on after the first frame. A file that was appended to has several.
pub struct Decompressor<R> {
    source: R,
    frame: FrameDecoder,
    bytes_allowed: u64,
}

impl<R: BufRead> Decompressor<R> {
    pub fn new(source: R, most_bytes: u64) -> Self {
        Self { source, frame: FrameDecoder::new(), bytes_allowed: most_bytes }
    }
}

impl<R: BufRead> Read for Decompressor<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let damaged = |_| io::Error::other("its Zstandard data is damaged or incomplete");
        while self.frame.can_collect() == 0 {
            if !self.frame.is_finished() {
                self.frame.decode_blocks(&mut self.source, BlockDecodingStrategy::UptoBlocks(1)).map_err(damaged)?;
            } else if self.source.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.frame.reset(&mut self.source).map_err(damaged)?;
            }
        }
        let count = self.frame.read(buffer)?;
        self.bytes_allowed = self.bytes_allowed.checked_sub(count as u64).ok_or(io::ErrorKind::FileTooLarge)?;
        Ok(count)
    }
}
