//! Loads the levels and navmeshes that a world names, and bakes the navmeshes that it lacks. A process does
//! this once, before it serves. Zones that name the same level share it.

use std::{collections::HashMap, path::Path, sync::Arc};

use indicatif::{ProgressBar, ProgressStyle};
use throng_nav::{BakeError, BakeSettings, Collision, Geometry, Import, MeshError, NavMesh};
use throng_world::{
    DataError, Game,
    engine::{Level, MeshSource, Problem, ZonePlan},
};

use crate::world_file::WorldFile;

/// By zone.
pub(crate) type Levels = HashMap<String, Level>;

struct Loader<'a, G> {
    game: &'a G,
    folder: &'a Path,
    collisions: Vec<(&'a str, Import, Arc<Collision>)>,
    baked: Vec<(Arc<Collision>, BakeSettings, Geometry)>,
}

pub(crate) fn load(file: &WorldFile, game: &impl Game) -> Result<Levels, Vec<String>> {
    let mut loader =
        Loader { game, folder: &file.folder, collisions: Vec::new(), baked: Vec::new() };
    let (mut levels, mut problems) = (Levels::new(), Vec::new());
    for zone in &file.plan.zones {
        match loader.level(zone) {
            Ok(level) => drop(levels.insert(zone.name.clone(), level)),
            Err(problem) => problems.push(format!("{}, {problem}", file.name)),
        }
    }
    if problems.is_empty() { Ok(levels) } else { Err(problems) }
}

/// With a progress bar, if standard error is a terminal.
pub(crate) fn bake(
    name: &str,
    level: &Collision,
    settings: &BakeSettings,
) -> Result<Geometry, BakeError> {
    let style = ProgressStyle::with_template("Baking {msg} {bar:40} {pos}/{len} tiles")
        .expect("the template is valid");
    let bar = ProgressBar::no_length().with_style(style).with_message(name.to_owned());
    let baked = throng_nav::bake(level, settings, &|_, tiles| {
        bar.set_length(tiles as u64);
        bar.inc(1);
    });
    bar.finish_and_clear();
    baked
}

impl<'a, G: Game> Loader<'a, G> {
    fn level(&mut self, zone: &'a ZonePlan) -> Result<Level, Problem> {
        let plan = &zone.level;
        let collision = plan.collision.as_ref().map(|source| self.collision(source)).transpose()?;
        let (source, geometry) =
            match (&plan.navmesh, plan.collision.as_ref().zip(collision.as_ref())) {
                (Some(source), _) => {
                    (source, self.geometry(source, self.game.navmesh(&source.name))?)
                }
                (None, Some((source, level))) => (source, self.baked(source, level, zone)?),
                (None, None) => return Ok(Level::default()),
            };
        let links: Vec<_> = zone.links.iter().map(|(link, _)| *link).collect();
        let footprints: Vec<_> =
            plan.obstacles.iter().map(|obstacle| obstacle.footprint(&plan.agent)).collect();
        let mesh =
            NavMesh::with_obstacles(&geometry, &links, &footprints).map_err(
                |error| match error {
                    MeshError::LinkOffMesh { index, end } => Problem {
                        line: zone.links[index].1,
                        message: format!(
                            "the link's end at {end} is not on the navmesh; move it there"
                        ),
                    },
                    error => problem(source, error),
                },
            )?;
        Ok(Level { collision, mesh: Some(Arc::new(mesh)) })
    }

    fn collision(&mut self, source: &'a MeshSource) -> Result<Arc<Collision>, Problem> {
        let loaded = self
            .collisions
            .iter()
            .find(|(name, import, _)| *name == source.name && *import == source.import);
        if let Some((.., collision)) = loaded {
            return Ok(collision.clone());
        }
        let geometry = self.geometry(source, self.game.collision(&source.name))?;
        let collision =
            Arc::new(Collision::new(&geometry).map_err(|error| problem(source, error))?);
        self.collisions.push((&source.name, source.import, collision.clone()));
        Ok(collision)
    }

    fn baked(
        &mut self,
        source: &MeshSource,
        level: &Arc<Collision>,
        zone: &ZonePlan,
    ) -> Result<Geometry, Problem> {
        let settings = BakeSettings {
            agent: zone.level.agent,
            cell: None,
            bounds: Some((zone.min, zone.max)),
        };
        let earlier =
            self.baked.iter().find(|(other, of, _)| Arc::ptr_eq(other, level) && *of == settings);
        if let Some((.., geometry)) = earlier {
            return Ok(geometry.clone());
        }
        let geometry =
            bake(&source.name, level, &settings).map_err(|error| problem(source, error))?;
        self.baked.push((level.clone(), settings, geometry.clone()));
        Ok(geometry)
    }

    /// The game's own, or else the file.
    fn geometry(
        &self,
        source: &MeshSource,
        own: Result<Option<Geometry>, DataError>,
    ) -> Result<Geometry, Problem> {
        match own.map_err(|error| problem(source, error))? {
            Some(geometry) => Ok(source.import.applied_to(geometry)),
            None => Geometry::import(self.folder.join(&source.name), source.import)
                .map_err(|error| Problem { line: source.line, message: error.to_string() }),
        }
    }
}

fn problem(source: &MeshSource, cause: impl std::fmt::Display) -> Problem {
    Problem { line: source.line, message: format!("{}: {cause}", source.name) }
}
