//! Times as numbers since 1970, which is how the store and the protocol hold them.

use std::path::Path;
use std::time::{SystemTime, UNIX_EPOCH};

pub fn micros(time: SystemTime) -> i64 {
    time.duration_since(UNIX_EPOCH).map_or(0, |elapsed| elapsed.as_micros() as i64)
}

pub fn now_us() -> i64 {
    micros(SystemTime::now())
}

pub fn now_ms() -> i64 {
    now_us() / 1000
}

pub fn modified_us(path: &Path) -> Option<i64> {
    path.metadata().and_then(|metadata| metadata.modified()).ok().map(micros)
}

pub fn date(milliseconds: i64) -> String {
    jiff::Timestamp::from_millisecond(milliseconds)
        .map_or_else(|_| String::new(), |time| time.strftime("%Y-%m-%d %H:%M UTC").to_string())
}
