//! What a picture costs: its dimensions count, its bytes do not.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;

/// Whose formula gives a picture's tokens.
#[derive(Debug, Clone, Copy)]
pub enum PictureFormula {
    Anthropic,
    Openai,
}

/// Assumed for a picture that is only linked, or that we cannot measure.
const USUAL_SIZE: (f64, f64) = (1024.0, 1024.0);

/// The picture's base64 data, or its URL.
pub fn source(block: &Value) -> &str {
    let places = ["/source/data", "/source/url", "/image_url/url", "/image_url", "/data", "/file_id"];
    places.iter().find_map(|place| block.pointer(place)?.as_str()).unwrap_or_default()
}

pub fn tokens(source: &str, formula: PictureFormula) -> u64 {
    let (width, height) = dimensions(source).unwrap_or(USUAL_SIZE);
    let shrink = |side: f64, limit: f64| (limit / side).min(1.0);
    let tokens = match formula {
        // 750 pixels a token, after scaling to 1,568 pixels a side and about 1,600 tokens.
        PictureFormula::Anthropic => {
            let scale = shrink(width.max(height), 1568.0);
            (width * height * scale * scale / 750.0).min(1600.0)
        }
        // 170 tokens a tile of 512 pixels, after scaling to 2,048 by 768.
        PictureFormula::Openai => {
            let scale = shrink(width.max(height), 2048.0).min(shrink(width.min(height), 768.0));
            85.0 + 170.0 * (width * scale / 512.0).ceil() * (height * scale / 512.0).ceil()
        }
    };
    (tokens.ceil() as u64).max(1)
}

fn dimensions(source: &str) -> Option<(f64, f64)> {
    let data = source.split_once(";base64,").map_or(source, |(_, data)| data);
    let bytes = STANDARD_NO_PAD.decode(data.trim_end_matches('=')).ok()?;
    let size = imagesize::blob_size(&bytes).ok()?;
    Some((size.width as f64, size.height as f64))
}
