# But for the spots, every value is a PSNR in decibels, or a difference of two.
painter-sharp:
  bar: 34
  en: The painted lizard is far sharper than its cells.
  ar: السحلية المرسومة أوضح من خلاياها بكثير.
  control: &enlarged
    name: enlarged-cells
    en: The exact cells, enlarged
    ar: الخلايا التامة بعد تكبيرها
painter-keeps-spots:
  bar: 0.7
  en: The painted lizard has its orange spots, each about one cell wide, in the right places.
  ar: للسحلية المرسومة بقعها البرتقالية في مواضعها، وعرض كل منها نحو خلية واحدة.
  control: *enlarged
painter-lasts:
  bar: 34
  en: At the longest horizon, the painted lizard is still that sharp.
  ar: عند أبعد أفق، تبقى السحلية المرسومة بذلك الوضوح.
  control: &no-pool
    name: no-pool
    en: The same recipe with the pool taken out
    ar: الوصفة نفسها بعد نزع المَجمَع منها
painter-heals:
  bar: 1
  direction: at-most
  en: After the worst of the four half cuts, the lizard heals to within a decibel of an uncut one.
  ar: بعد أصعب عمليات القطع النصفي الأربع، تلتئم السحلية حتى لا يفصلها عن سحلية سليمة أكثر من ديسيبل واحد.
  control:
    name: no-wounds
    en: The same recipe with the wounds taken out
    ar: الوصفة نفسها بعد نزع الجروح منها

# Each of these takes the creature that does worst.
code-chooses:
  bar: 29
  en: One rule grows each of four creatures, and the code in the seed says which.
  ar: قاعدة واحدة تُنمي كلًّا من الكائنات الأربعة، ورمز البذرة يحدّد أيّها ينمو.
  control:
    name: swapped-codes
    en: The same rule with the codes swapped, at its best
    ar: القاعدة نفسها بعد تبديل الرموز، في أفضل حالاتها
creatures-last:
  bar: 29
  en: At the longest horizon, each creature is still itself, and sharp.
  ar: عند أبعد أفق، يبقى كل كائن على هيئته ووضوحه.
  control: *no-pool
creatures-heal:
  bar: 28
  en: After the worst of the four half cuts, each creature heals as itself.
  ar: بعد أصعب عمليات القطع النصفي الأربع، يلتئم كل كائن على هيئته هو.
  control:
    name: another-creature
    en: The same healed bodies, taken for the other creature that they most resemble
    ar: الأجسام الملتئمة نفسها، مقارنةً بأقرب الكائنات الأخرى شبهًا بها
