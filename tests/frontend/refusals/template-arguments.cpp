template <int Factor>
int check_scale(int x) { return Factor * x; }  // error: template-arguments 'check_scale'
