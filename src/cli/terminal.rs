//! The only way to the terminal. Conversation text must not reach it as control codes.

use std::io::{self, Write};
use std::time::Duration;

use indicatif::ProgressBar;

use crate::error::{ErrorKind, Result};

pub fn print(text: &str) -> Result<()> {
    write(format!("{}\n", without_control_codes(text.trim_end())).as_bytes())
}

pub fn print_json(value: &impl serde::Serialize) -> Result<()> {
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    // JSON escapes only the first 32 control characters.
    let escape = |c: char| if c.is_control() && c != '\n' { format!("\\u{:04x}", c as u32) } else { c.to_string() };
    let is_plain = !json.contains(|c: char| c.is_control() && c != '\n');
    write(format!("{}\n", if is_plain { json } else { json.chars().map(escape).collect() }).as_bytes())
}

/// A reader that has seen enough, such as `head`, is no failure.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut output = std::io::stdout().lock();
    match output.write_all(bytes).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(ErrorKind::Storage.error(format!("Cannot write the output: {error}.")))
        }
        _ => Ok(()),
    }
}

/// A line on standard error.
pub fn remark(text: &str) {
    let _ = writeln!(std::io::stderr(), "{}", without_control_codes(text));
}

pub fn warn(message: &str) {
    remark(&format!("warning: {message}"));
}

/// Shown only where standard error is a terminal.
pub fn spinner() -> ProgressBar {
    let spinner = ProgressBar::new_spinner();
    if !spinner.is_hidden() {
        spinner.enable_steady_tick(Duration::from_millis(100));
    }
    spinner
}

fn without_control_codes(text: &str) -> String {
    let is_harmful = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace("\r\n", "\n").replace(is_harmful, "\u{fffd}")
}
