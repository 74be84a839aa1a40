//! The symbols of one language's entry points.

#[derive(Default)]
pub(super) struct Exports {
    code: String,
    /// Those that a profiling wrapper may replace, in the order of their slots.
    names: Vec<String>,
}

impl Exports {
    /// `definition` is all that follows a function's name. `prefix` makes a profiling name.
    pub fn add(&mut self, definition: &str, names: Vec<String>, prefix: char) {
        let function = format!("entry_{}", names[0]);
        self.code += &format!("extern \"C\" fn {function}{definition}\n");
        for name in names {
            let slot = self.names.len();
            self.code += &format!(
                "export_unless_wrapped!({function} as {name}, SLOTS[{slot}]);\n\
                 export!({function} as {prefix}{name});\n"
            );
            self.names.push(name);
        }
    }

    pub fn finish(self) -> String {
        format!(
            "{}static SLOTS: [AtomicUsize; {}] = [const {{ AtomicUsize::new(0) }}; _];\n\
             pub const WRAPPERS: Wrappers = Wrappers {{ names: {:?}, slots: &SLOTS }};\n",
            self.code,
            self.names.len(),
            self.names.join(" "),
        )
    }
}
