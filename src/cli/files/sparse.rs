//! Writes a file in which long stretches of zeros take no room on the disk.

use std::fs::File;
use std::io::{self, BufWriter, Seek, SeekFrom, Write};

/// Zeros that come among other bytes are noticed in blocks of this size.
static ZEROS: [u8; 1 << 16] = [0; 1 << 16];

/// Fills a file that is empty.
pub struct Sparse<'a> {
    file: BufWriter<&'a File>,
    length: u64,
    /// How many bytes at the end are zeros that have been passed over.
    hole: u64,
}

impl<'a> Sparse<'a> {
    pub fn new(file: &'a File) -> Self {
        Self {
            file: BufWriter::with_capacity(ZEROS.len(), file),
            length: 0,
            hole: 0,
        }
    }

    pub fn skip(&mut self, count: usize) {
        self.length += count as u64;
        self.hole += count as u64;
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.file.flush()?;
        self.file.get_ref().set_len(self.length)
    }
}

impl Write for Sparse<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let block = &bytes[..bytes.len().min(ZEROS.len())];
        if ZEROS.starts_with(block) {
            self.skip(block.len());
            return Ok(block.len());
        }
        if std::mem::take(&mut self.hole) > 0 {
            self.file.seek(SeekFrom::Start(self.length))?;
        }
        self.file.write_all(block)?;
        self.length += block.len() as u64;
        Ok(block.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}
