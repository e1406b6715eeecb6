//! Numbers of tokens as people type them.

pub fn parse(text: &str) -> Result<u64, &'static str> {
    parse_size::Config::new()
        .with_byte_suffix(parse_size::ByteSuffix::Deny)
        .parse_size(text)
        .map_err(|_| "expected a number of tokens, such as 8000, 128k or 1m")
}
