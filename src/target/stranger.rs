//! A processor that is newer than this kdasm, as far as its code object describes it.

use std::fmt;

const MOST_ID_BYTES: usize = 40;

/// It holds its id in place, so that a target stays a plain value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stranger {
    /// Ends in zeros.
    id: [u8; MOST_ID_BYTES],
    pub flags: u32,
}

impl Stranger {
    /// `stated` is the metadata's target string. Without one, the ELF machine names the processor.
    pub fn new(flags: u32, stated: Option<&str>) -> Self {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-+:".contains(&byte);
        let is_sound =
            |id: &&str| (1..=MOST_ID_BYTES).contains(&id.len()) && id.bytes().all(is_plain);
        let by_machine = format!("unknown-{:#04x}", flags as u8);
        let stated_id = stated.and_then(|target| target.splitn(5, '-').nth(4));
        let text = stated_id.filter(is_sound).unwrap_or(&by_machine);
        let mut id = [0; MOST_ID_BYTES];
        id[..text.len()].copy_from_slice(text.as_bytes());
        Self { id, flags }
    }

    fn id(&self) -> &str {
        let padded = str::from_utf8(&self.id).unwrap_or_default();
        padded.trim_end_matches('\0')
    }

    pub fn processor(&self) -> &str {
        self.id().split(':').next().unwrap_or_default()
    }

    /// Whether `request` names this processor, and sets no feature the other way.
    pub fn satisfies(&self, request: &str) -> bool {
        let contradicts = |wanted: &str| {
            let feature = wanted.trim_end_matches(['+', '-']);
            let mut settings = self.id().split(':').skip(1);
            settings.any(|ours| ours != wanted && ours.trim_end_matches(['+', '-']) == feature)
        };
        let mut parts = request.split(':');
        parts.next() == Some(self.processor()) && !parts.any(contradicts)
    }
}

impl fmt::Display for Stranger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}
