//! A diagnostic while it is being made: its places are still spans, not files and ranges.

use super::{Severity, codes};
use crate::edit::Edit;
use crate::limits::Limit;
use crate::source::{Extent, Span};

/// A kind of diagnostic.
#[derive(Debug)]
pub(crate) struct Code {
    pub name: &'static str,
    pub severity: Severity,
    pub summary: &'static str,
}

impl Code {
    pub fn at<Place>(&self, place: Place, message: impl Into<String>) -> Box<Finding<Place>> {
        self.about(message).also(place, "")
    }

    /// A finding with no place.
    pub fn about<Place>(&self, message: impl Into<String>) -> Box<Finding<Place>> {
        let (code, severity, message) = (self.name, self.severity, message.into());
        Box::new(Finding {
            code,
            severity,
            message,
            labels: Vec::new(),
            help: None,
            fix: Vec::new(),
        })
    }
}

impl Limit {
    pub fn exceeded_at<Place>(&self, place: Place) -> Box<Finding<Place>> {
        codes::LIMIT
            .at(place, self.to_string())
            .help("look for a runaway macro or count, or split the input")
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Finding<Place = Span> {
    pub code: &'static str,
    pub severity: Severity,
    pub message: String,
    pub labels: Vec<(Place, String)>,
    pub help: Option<String>,
    /// Edits that are certain to be what the author meant.
    pub fix: Vec<Edit>,
}

/// A finding whose places are extents in the text being read.
pub(crate) type Mistake = Box<Finding<Extent>>;

impl<Place> Finding<Place> {
    /// Says what to notice at the place added last.
    pub fn label(mut self: Box<Self>, text: impl Into<String>) -> Box<Self> {
        if let Some((_, label)) = self.labels.last_mut() {
            *label = text.into();
        }
        self
    }

    /// Adds a place, if there is one.
    pub fn also(
        mut self: Box<Self>,
        place: impl Into<Option<Place>>,
        text: impl Into<String>,
    ) -> Box<Self> {
        if let Some(place) = place.into() {
            self.labels.push((place, text.into()));
        }
        self
    }

    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }

    pub fn suggest(self: Box<Self>, likely: Option<impl std::fmt::Display>) -> Box<Self> {
        match likely {
            Some(likely) => self.help(format!("did you mean `{likely}`?")),
            None => self,
        }
    }

    pub fn severity(mut self: Box<Self>, severity: Severity) -> Box<Self> {
        self.severity = severity;
        self
    }

    pub fn fix(mut self: Box<Self>, edits: impl IntoIterator<Item = Edit>) -> Box<Self> {
        self.fix.extend(edits);
        self
    }

    pub fn relocate<New>(self, mut relocate: impl FnMut(Place) -> New) -> Box<Finding<New>> {
        let Self {
            code,
            severity,
            message,
            labels,
            help,
            fix,
        } = self;
        let labels = labels
            .into_iter()
            .map(|(place, text)| (relocate(place), text))
            .collect();
        Box::new(Finding {
            code,
            severity,
            message,
            labels,
            help,
            fix,
        })
    }
}
