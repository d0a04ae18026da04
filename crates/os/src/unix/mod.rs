pub mod group;
mod io;
pub mod process;
pub mod socket;
