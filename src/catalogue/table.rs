//! A table of windows that is searched where it lies in the binary, so it needs no loading.

/// Sorted lines of model, provider and window, with tabs between them.
#[derive(Clone, Copy)]
pub struct WindowTable(pub &'static str);

pub struct WindowRow {
    pub model: &'static str,
    pub provider: &'static str,
    pub window: u64,
}

impl WindowTable {
    pub fn get(self, model: &str, provider: &str) -> Option<u64> {
        let mut rows = self.rows_from(model).take_while(|row| row.model == model);
        rows.find(|row| row.provider == provider).map(|row| row.window)
    }

    /// The rows whose model does not sort before `model`.
    pub(super) fn rows_from(self, model: &str) -> impl Iterator<Item = WindowRow> + use<> {
        let text = self.0.as_bytes();
        // Both bounds are always the start of a line.
        let (mut low, mut high) = (0, text.len());
        while low < high {
            let start = memchr::memrchr(b'\n', &text[..low.midpoint(high)]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &text[start..]).map_or(text.len(), |newline| start + newline + 1);
            if &text[start..end] < model.as_bytes() {
                low = end;
            } else {
                high = start;
            }
        }
        self.0[low..].lines().filter_map(|line| {
            let mut fields = line.split('\t');
            Some(WindowRow { model: fields.next()?, provider: fields.next()?, window: fields.next()?.parse().ok()? })
        })
    }
}
