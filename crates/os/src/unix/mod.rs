pub mod group;
pub mod process;
pub mod socket;
