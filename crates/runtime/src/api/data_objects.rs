//! A rank's datatypes, operators, windows and files. Each kind takes no memory until it is used.

use std::cell::OnceCell;

use super::datatype::Datatypes;
use super::operator::Operators;
use crate::file::Files;
use crate::window::Windows;

#[derive(Default)]
pub struct DataObjects {
    datatypes: OnceCell<Box<Datatypes>>,
    operators: OnceCell<Box<Operators>>,
    windows: OnceCell<Box<Windows>>,
    files: OnceCell<Box<Files>>,
}

impl DataObjects {
    pub fn datatypes(&self) -> &Datatypes {
        self.datatypes.get_or_init(Box::default)
    }

    pub fn operators(&self) -> &Operators {
        self.operators.get_or_init(Box::default)
    }

    pub fn windows(&self) -> &Windows {
        self.windows.get_or_init(Box::default)
    }

    pub fn files(&self) -> &Files {
        self.files.get_or_init(Box::default)
    }
}
