//! An event in any of serde's formats.

use std::any::type_name;

use cdl_expr::ConversionError;
use serde::ser::{Error as _, Serialize, SerializeStruct, Serializer};
use serde_json::value::RawValue;

use crate::Event;

/// It has the members of [its JSON line](crate::outbox::Entry::write_json), but for the `seq` and
/// `id` that a log gives: `capture`, `type`, `key`, `occurred`, `tags` and `data`.
///
/// With `serde_json`, numbers keep the digits of the source. In other formats, an integer of up to
/// 128 bits is exact, and any other number is the nearest float.
impl Serialize for Event {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut event = serializer.serialize_struct("Event", 6)?;
        event.serialize_field("capture", self.capture())?;
        event.serialize_field("type", self.name())?;
        event.serialize_field("key", self.key())?;
        event.serialize_field("occurred", &self.occurred())?;
        event.serialize_field("tags", &self.tags())?;
        event.serialize_field("data", &Data(self))?;
        event.end()
    }
}

struct Data<'a>(&'a Event);

impl Serialize for Data<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Serde has no exact decimal. These two take JSON text, which others would write as a string.
        let takes_text = [
            type_name::<serde_json::Error>(),
            type_name::<ConversionError>(),
        ];
        if !takes_text.contains(&type_name::<S::Error>()) {
            return self.0.data().serialize(serializer);
        }
        let text: &RawValue = serde_json::from_str(self.0.data_json()).map_err(S::Error::custom)?;
        text.serialize(serializer)
    }
}
