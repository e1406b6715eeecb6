//! The pictures and files inside a message, for recall to give back.

use imagesize::ImageType;
use serde_json::Value;

use super::media::{self, PICTURE_BLOCKS};
use crate::json;

/// The types that every provider takes as a picture, and their files' extensions.
const PICTURE_TYPES: [(&str, &str); 4] =
    [("image/png", "png"), ("image/jpeg", "jpg"), ("image/gif", "gif"), ("image/webp", "webp")];
const OTHER_TYPES: [(&str, &str); 3] = [("application/pdf", "pdf"), ("audio/wav", "wav"), ("audio/mpeg", "mp3")];
const UNKNOWN_TYPE: (&str, &str) = ("application/octet-stream", "bin");

pub enum Attachment {
    Embedded(EmbeddedFile),
    /// The message holds only a picture's address.
    Linked(String),
}

pub struct EmbeddedFile {
    pub mime_type: &'static str,
    pub extension: &'static str,
    pub bytes: Vec<u8>,
}

impl EmbeddedFile {
    pub fn is_picture(&self) -> bool {
        PICTURE_TYPES.contains(&(self.mime_type, self.extension))
    }
}

/// Those in a message or in any part of it, in order.
pub fn attachments(value: &Value) -> Vec<Attachment> {
    match value {
        Value::Array(items) => items.iter().flat_map(attachments).collect(),
        Value::Object(fields) => match attachment_of_block(value) {
            Some(attachment) => vec![attachment],
            // A tool's `details` are for the agent's own screen, and the model never saw them.
            None => {
                fields.iter().filter(|(name, _)| *name != "details").flat_map(|(_, inner)| attachments(inner)).collect()
            }
        },
        _ => Vec::new(),
    }
}

fn attachment_of_block(block: &Value) -> Option<Attachment> {
    let text_at = |places: &[&str]| places.iter().find_map(|place| block.pointer(place)?.as_str());
    let source = match json::kind(block) {
        kind if PICTURE_BLOCKS.contains(&kind) => media::picture_source(block),
        "document" if json::kind(&block["source"]) == "base64" => block["source"]["data"].as_str()?,
        "file" | "input_file" => text_at(&["/file/file_data", "/file_data"])?,
        "input_audio" => text_at(&["/input_audio/data"])?,
        "image_generation_call" => text_at(&["/result"])?,
        _ => return None,
    };
    if source.starts_with("https://") || source.starts_with("http://") {
        return Some(Attachment::Linked(source.to_owned()));
    }
    let bytes =
        media::decode(media::base64_part(source)).filter(|bytes| !bytes.is_empty() && block["file_id"] != source)?;
    let in_data_url = source.strip_prefix("data:").and_then(|rest| rest.split(';').next());
    let declared = in_data_url.or_else(|| text_at(&["/source/media_type", "/mimeType"]));
    // Tools do mislabel pictures, and a provider refuses one whose type is wrong.
    let mime_type = type_by_content(&bytes).or(declared);
    let known = PICTURE_TYPES.into_iter().chain(OTHER_TYPES).find(|(known, _)| Some(*known) == mime_type);
    let (mime_type, extension) = known.unwrap_or(UNKNOWN_TYPE);
    Some(Attachment::Embedded(EmbeddedFile { mime_type, extension, bytes }))
}

fn type_by_content(bytes: &[u8]) -> Option<&'static str> {
    match imagesize::image_type(bytes) {
        Ok(ImageType::Png) => Some("image/png"),
        Ok(ImageType::Jpeg) => Some("image/jpeg"),
        Ok(ImageType::Gif) => Some("image/gif"),
        Ok(ImageType::Webp) => Some("image/webp"),
        _ if bytes.starts_with(b"%PDF-") => Some("application/pdf"),
        _ if bytes.get(8..12) == Some(b"WAVE") => Some("audio/wav"),
        _ if bytes.starts_with(b"ID3") => Some("audio/mpeg"),
        _ => None,
    }
}
