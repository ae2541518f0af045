package scaffold

// Compute writes the source of a compute module into dir, whose name becomes its id.
func Compute(dir string) error {
	id, err := newFolder(dir)
	if err != nil {
		return err
	}
	if err := checkID(id); err != nil {
		return err
	}
	files := tree{}
	if err := files.render("compute", struct{ ID, Crate string }{id, crateName(id)}); err != nil {
		return err
	}
	return files.write(dir)
}
