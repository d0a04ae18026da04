//! Methods.

use crate::methods;

methods! {}
