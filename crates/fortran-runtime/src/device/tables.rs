//! Allocatable and pointer components that device code picks, as `f` is in `q(v)%f(i)`.
//!
//! Device memory holds no addresses. So the data of all the `q(:)%f` is gathered in one buffer,
//! their *pool*, and the kernel gets a [*table*](table) that says where each lies in it.

use gangplank_abi::DataActions;
use gangplank_abi::entry::table;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::check;
use crate::clauses::{Array, Clauses};
use crate::descriptor::{Descriptor, for_each_element};
use crate::device::Device;
use crate::failure::{Label, Result};
use crate::transfer::Transfers;

/// What a launcher says of a component.
pub struct Component {
    /// The table whose data has this component in its elements, as in `q(v)%b(j)%f(i)`.
    pub parent: Option<usize>,
    /// The descriptors. With a parent, it is those of one element, and counts from that.
    pub holders: Array,
    pub rank: usize,
    pub element_bytes: u64,
    /// The table counts in so many bytes.
    pub unit: u64,
    pub label: Label,
}

pub struct Table {
    component: Component,
    /// The address of each element of the parent's data, or else one 0.
    owners: Vec<u64>,
    /// Those of each owner in turn.
    descriptors: Vec<Descriptor>,
    /// The data that the kernel can reach.
    arrays: Vec<Array>,
}

impl Table {
    /// If the program has mapped the data of some descriptors, the kernel gets only that, and the
    /// others may be undefined. Otherwise all data is mapped, as that of any variable without a
    /// clause.
    pub fn new(device: &Device, component: Component, earlier: &[Self]) -> Result<Self> {
        let mut owners = Vec::new();
        match component.parent {
            Some(parent) => {
                for array in &earlier[parent].arrays {
                    for_each_element(array.first, &array.dimensions, &mut |it| owners.push(it));
                }
            }
            None if component.holders.first != 0 => owners.push(0),
            None => {}
        }
        let mut descriptors = Vec::new();
        for owner in &owners {
            let Array {
                first, dimensions, ..
            } = &component.holders;
            for_each_element(owner + first, dimensions, &mut |it| {
                descriptors.push(Descriptor(it))
            });
        }
        let mut arrays: Vec<Array> = descriptors.iter().map(|&it| Array::described(it)).collect();
        arrays.retain(|array| !array.is_empty());
        let is_mapped = |array: &Array| {
            !matches!(device.find_part(array), Ok(None)) && !device.retains(&array.section())
        };
        if arrays.iter().any(is_mapped) {
            arrays.retain(is_mapped);
        }
        if arrays
            .iter()
            .any(|array| is_mapped(array) && device.find(array.section()).is_none())
        {
            let message = "only a part of its data is present, but device code that picks among \
                           components needs each whole";
            return Err(component.label.blame(message));
        }
        Ok(Self {
            component,
            owners,
            descriptors,
            arrays,
        })
    }

    /// The lower bounds or the extents of the data, by their place in a row.
    pub fn column(&self, word: usize) -> impl Iterator<Item = i64> {
        let dimension = (word - 1) / 3;
        let reached = self.reached();
        let descriptors = self
            .descriptors
            .iter()
            .filter(move |it| reached.contains(&it.base()));
        descriptors.filter_map(move |descriptor| match (word - 1) % 3 {
            0 => descriptor.lower_bounds().nth(dimension),
            _ => descriptor.dimensions().nth(dimension).map(|it| it.extent),
        })
    }

    /// The address of each array's first element.
    fn reached(&self) -> FxHashSet<u64> {
        self.arrays.iter().map(|array| array.first).collect()
    }

    pub fn add_clauses(&self, clauses: &mut Clauses, actions: DataActions) {
        for array in &self.arrays {
            clauses.push(array.section(), actions, self.component.label);
        }
    }

    /// Brings the data, which has been mapped, into one buffer.
    pub fn gather(&self, device: &mut Device) -> Result {
        let firsts = self.arrays.iter().map(|array| array.first);
        let pooled = device
            .data
            .pool(&mut Transfers::new(&mut device.memory), firsts);
        pooled.map_err(|error| self.component.label.blame(error))?;
        if check::is_on() {
            for &mapping in device.data.mappings() {
                check::mapped(&mut device.memory, mapping, self.component.label)?;
            }
        }
        Ok(())
    }

    /// The device address of the pool, and its size in bytes.
    pub fn pool(&self, device: &Device) -> Result<[u64; 2]> {
        let any = self.arrays.first().cloned().unwrap_or(Array::bytes(0, 0));
        let address = device.required_address_of(&any)?;
        let place = device.decode(address)?;
        Ok([
            address - place.offset,
            device.memory.size(place.allocation)?,
        ])
    }

    /// How many offsets an element may have.
    pub fn pool_units(&self, device: &Device) -> Result<u64> {
        let Component {
            element_bytes,
            unit,
            ..
        } = self.component;
        let [_, bytes] = self.pool(device)?;
        Ok(bytes
            .checked_sub(element_bytes)
            .map_or(0, |last| last / unit + 1))
    }

    /// How many elements fit in the pool. A table for a component of those has the rows of each at
    /// its offset over its size.
    pub fn pool_elements(&self, device: &Device) -> Result<u64> {
        Ok(self.pool(device)?[1] / self.component.element_bytes.max(1))
    }

    pub fn parent(&self) -> Option<usize> {
        self.component.parent
    }

    pub fn contents(&self, device: &Device, earlier: &[Self]) -> Result<Vec<i32>> {
        let Component {
            parent,
            holders,
            rank,
            label,
            ..
        } = &self.component;
        let row = table::row_length(*rank);
        let extents = holders
            .dimensions
            .iter()
            .map(|it| it.extent.max(0) as usize);
        let each: usize = extents.product();
        let parent = parent.map(|number| &earlier[number]);
        let slots = parent.map_or(Ok(1), |parent| parent.pool_elements(device))?;
        let mut contents = vec![table::NULL; slots as usize * each * row];
        let reached = self.reached();
        for (&owner, descriptors) in self.owners.iter().zip(self.descriptors.chunks(each.max(1))) {
            let slot = match parent {
                Some(parent) => offset_in_pool(device, owner)? / parent.component.element_bytes,
                None => 0,
            };
            let rows = contents[slot as usize * each * row..].chunks_mut(row);
            for (&descriptor, row) in descriptors.iter().zip(rows) {
                let is_reached = reached.contains(&descriptor.base());
                let filled = self.fill(device, descriptor, is_reached, row);
                filled.map_err(|failure| label.blame(failure))?;
            }
        }
        Ok(contents)
    }

    fn fill(
        &self,
        device: &Device,
        descriptor: Descriptor,
        is_reached: bool,
        row: &mut [i32],
    ) -> Result {
        let narrow = |number: i64| {
            i32::try_from(number).map_err(|_| "its bounds or its data are too large for 32 bits")
        };
        let in_units = |bytes: i64| {
            if bytes % self.component.unit as i64 != 0 {
                return Err("its data is not aligned");
            }
            narrow(bytes / self.component.unit as i64)
        };
        let array = Array::described(descriptor);
        row.fill(0);
        row[0] = if array.first == 0 {
            table::NULL
        } else if array.is_empty() {
            0
        } else if is_reached {
            in_units(offset_in_pool(device, array.first)? as i64)?
        } else {
            table::ABSENT
        };
        let bounds = array.dimensions.iter().zip(descriptor.lower_bounds());
        for ((dimension, lower), words) in bounds.zip(row[1..].chunks_mut(3)) {
            let extent = narrow(dimension.extent)?;
            words.copy_from_slice(&[narrow(lower)?, extent, in_units(dimension.byte_stride)?]);
        }
        Ok(())
    }
}

fn offset_in_pool(device: &Device, host: u64) -> Result<u64> {
    let address = device.required_address_of(&Array::bytes(host, 1))?;
    Ok(device.decode(address)?.offset)
}

/// The tables that are on a device, by their contents. A time loop makes the same ones again and
/// again, and an upload would end the batch of launches.
#[derive(Default)]
pub struct Uploaded(FxHashMap<Vec<i32>, u64>);

impl Device {
    pub fn upload_table(&mut self, contents: Vec<i32>) -> Result<u64> {
        if let Some(&address) = self.tables.0.get(&contents) {
            return Ok(address);
        }
        let bytes = size_of_val(&contents[..]) as u64;
        let address = self.allocate(bytes)?;
        let start = contents.as_ptr() as u64;
        self.upload(start..start + bytes, address)?;
        self.tables.0.insert(contents, address);
        Ok(address)
    }

    /// Frees the tables if there are many. No launch may be under way.
    pub fn trim_tables(&mut self) -> Result {
        const MAX_TABLES: usize = 256;
        if self.tables.0.len() > MAX_TABLES {
            for address in std::mem::take(&mut self.tables.0).into_values() {
                self.free(address)?;
            }
        }
        Ok(())
    }
}
