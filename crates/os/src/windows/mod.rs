pub mod group;
pub mod job;
pub mod process;
pub mod socket;
