// Package files gives mods pfx:mods/files: their assets/ to read, and with the
// permission "files", a data/ of their own to read and write.
//
//	host.Use(sandbox.New(sandbox.Config{Grants: grants}))
//	host.Use(files.New(files.Config{}))
//
// No path leads out of those two folders, no link is followed, and nothing that a
// system would run can be written. A write is atomic, and is paid for in fuel.
//
// Assets come from the loaded package and not the disk, so their answers and fuel are the same
// on every machine. No error stops a mod. A recording has every answer, and replays without
// the files, but restoring a snapshot does not undo a write.
//
// # The folder rule
//
// One rule applies to every path on every system, and to the downloads of package http. These
// give bad-path:
//
//   - leaving the folder: /etc/passwd, C:/a, .., a/../b, a\b
//   - an empty name: a//b, a/
//   - a dot or a space at either end of a name: .git
//   - Windows' devices, in any case and with any extension: con, NUL.txt, LPT², conin$
//   - streams and short aliases: a:b, SAVEGA~1.TXT
//   - characters that do not print, and * ? " < > |
//   - more than 255 bytes in a name, 1,024 in a path, or 16 names
//   - in data/, what a system runs, loads or follows: a.exe, a.sh, a.js, liba.so.6, a.lnk,
//     A.app/b, desktop.ini
//
// Letter case matters: once there is Save, reading save gives not-found and writing it gives
// name-taken.
//
// Links, junctions, pipes and devices are never followed, listed, read or replaced, even a link
// that stays inside the folder, and data may not be a link itself. Files whose names break the
// rule are not listed either. Beneath all that, every operation goes through an [os.Root]. A
// hard link looks like any file, so it can be read; a write replaces it, and leaves its other
// name alone.
//
// # Where data goes
//
// Without [Config.Root], data/ is in the mod's folder, which is MODS/<id>/ for a mod that is
// zipped or installed. An embedded mod that uses data/ needs a Root, or a manager's Home.
// Nothing is made before the first write. The files are the mod's bytes under the mod's names,
// with no index, so a player may edit or delete them while the game runs.
//
// An update that the player asked for finds the data, as does one embedded mod after another.
// Any other mod that takes the id finds an empty folder. When it first writes, the earlier data/
// moves into .set-aside/ beside it, and moves back when its own mod next looks. A file named
// .owner says whose a folder is, and if that is damaged it is nobody's.
//
// # Writes and the quota
//
// A write goes to a hidden draft, waits for the disk and is renamed, so the disk needs room
// for the old file and the new. Drafts that a dead process left count for nothing, and the next
// run deletes them. Unfinished downloads do count.
//
// Each write measures the folder first, so the quota holds across restarts and between instances
// of a mod. A file may always be replaced by one that is no larger. Two processes take no lock:
// writes at the same moment can pass the quota by their own size, and a write can fail with io
// if the other process has just started.
//
// # Fuel
//
// Work is paid for before it is done, so a mod that cannot pay is stopped with nothing changed.
// These prices are on top of the usual 1 for each byte that crosses:
//
//	checking a path, or a name that is listed     100 a byte
//	finding or listing an asset                   1,000
//	opening data/, and each name in a path there  20,000
//	each folder that is set aside                 40,000, while data/ is not the mod's
//	listing a name in data/                       2,000
//	reading or writing                            1 a byte
//	a write                                       Config.WriteFuel, and a listing of all of data/
//	a removal                                     200,000 for each name in the path
//
// The first read of a file that the process has not seen also lists all of data/, to check its
// spelling.
//
// So a budget of 10,000,000 buys four small writes, or one of 3.9 MB. Among 950 files with names
// of 64 bytes, it buys none. A game with a small budget should use [runtime.Banked], and one
// that must never wait long for a slow disk can raise [Config.WriteFuel].
package files
