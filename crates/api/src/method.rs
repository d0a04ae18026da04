//! Declaring a method and its types.

use serde::Serialize;
use serde::de::DeserializeOwned;

pub trait Method: Serialize + DeserializeOwned {
    const NAME: &'static str;
    type Reply: Serialize + DeserializeOwned;
}

/// Gives each type in it what crossing the socket takes.
macro_rules! types {
    ($($item:item)*) => {$(
        #[derive(Debug, Clone, PartialEq, serde::Serialize, serde::Deserialize, ts_rs::TS)]
        $item
    )*};
}
pub(crate) use types;

/// Declares a subject's methods once, for Rust and for TypeScript.
macro_rules! methods {
    ($($name:literal: $method:ty => $reply:ty,)*) => {
        $(impl crate::Method for $method {
            const NAME: &'static str = $name;
            type Reply = $reply;
        })*

        pub(crate) fn declare(bindings: &mut crate::bindings::Bindings) {
            $(bindings.method::<$method, $reply>($name);)*
        }
    };
}
pub(crate) use methods;
