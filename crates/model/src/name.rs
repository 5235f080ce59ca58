use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::input_error::excerpt;
use crate::{InputError, limits};

/// The name of a node, site, domain, link or backup. Cheap to clone.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Name(Arc<str>);

impl Name {
    /// Any printable text of a sensible length will do.
    pub(crate) fn check(&self) -> Result<(), InputError> {
        if self.trim().is_empty() {
            return Err(InputError::new("a name cannot be empty"));
        }
        if self.contains(char::is_control) {
            let name = excerpt(self);
            return Err(InputError::new(format!("the name {name} holds a control character")));
        }
        limits::at_most("characters in a name", self.chars().count(), limits::NAME_CHARS).map(drop)
    }
}

impl AsRef<str> for Name {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl From<String> for Name {
    fn from(text: String) -> Self {
        Self(text.into())
    }
}

impl Deref for Name {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
