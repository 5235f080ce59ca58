//! What every JSON document shares.

use std::time::Duration;

use serde_json::Value;

/// The text of a document: this object, with the schema's version added.
pub fn document(mut fields: Value) -> String {
    fields["schema"] = 1.into();
    format!("{fields:#}\n")
}

/// Milliseconds, to the microsecond.
pub fn ms(duration: Duration) -> f64 {
    duration.as_micros() as f64 / 1e3
}
