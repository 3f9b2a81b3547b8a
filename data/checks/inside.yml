maze-losses-fall:
  bar: 5.0
  direction: at-least
  en: Training lowers the loss of both learned rules (first stretch of the curve over the last, worst run).
  ar: التدريب يخفض خسارة القاعدتين المتعلَّمتين (نسبة أول المنحنى إلى آخره في أسوأ تدريب).
arrival-follows-distance:
  bar: 0.9
  direction: at-least
  en: Under the aligned rule, a cell's arrival time rises in line with its distance from the goal (correlation, worst seed).
  ar: في القاعدة المتوائمة يزداد زمن الوصول إلى الخلية خطيًّا مع بُعدها عن الهدف (الارتباط في أسوأ بذرة).
aligned-keeps-slope:
  bar: 0.99
  direction: at-least
  en: Beyond the distances it trained on, the aligned rule's field still points the right way (share of cells, worst seed).
  ar: يظلّ حقل القاعدة المتوائمة يدلّ على الاتجاه الصحيح وراء مسافات التدريب (نسبة الخلايا في أسوأ بذرة).
plain-loses-slope:
  bar: 0.1
  direction: at-least
  en: The plain rule's field points the right way less often far from the goal than near it (fall in the share of cells, least over seeds).
  ar: حقل القاعدة العادية أقلّ إصابةً للاتجاه بعيدًا عن الهدف منه قربه (أقلّ انخفاض في نسبة الخلايا بين البذور).
aligned-survives-wipe:
  bar: 0.99
  direction: at-least
  en: The aligned rule finds shortest paths again after any one channel is wiped (worst seed and channel).
  ar: تعود القاعدة المتوائمة إلى أقصر المسارات بعد مسح أيّ قناة (أسوأ بذرة وقناة).
aligned-spares-a-channel:
  bar: 0.95
  direction: at-least
  en: The aligned rule finds shortest paths with any one hidden channel held at zero (worst seed and channel).
  ar: تجد القاعدة المتوائمة أقصر المسارات مع تثبيت أيّ قناة خفية عند الصفر (أسوأ بذرة وقناة).
plain-needs-its-channels:
  bar: 0.3
  direction: at-least
  en: Every seed of the plain rule has a hidden channel that it cannot do without (fall in optimal paths when it is held at zero).
  ar: لكل بذرة من القاعدة العادية قناة خفية لا تستغني عنها (انخفاض نسبة المسارات المثلى عند تثبيتها عند الصفر).
aligned-reroutes:
  bar: 0.95
  direction: at-least
  en: After a new wall forces a detour, the aligned rule finds the new shortest path (worst seed).
  ar: تجد القاعدة المتوائمة أقصر مسار جديد بعد أن يفرض جدارٌ طارئ التفافًا (أسوأ بذرة).
stale-signal-lingers:
  bar: 0.95
  direction: at-least
  en: After new walls cut the start off, its value stays above zero under the control and the aligned rule (share of mazes, worst rule and seed).
  ar: تبقى قيمة البداية فوق الصفر بعد أن تعزلها جدران طارئة، في القاعدتين المرجعية والمتوائمة (نسبة المتاهات في أسوأ قاعدة وبذرة).
aligned-matches-control:
  bar: 0.05
  direction: at-most
  en: In a settled field of the aligned rule, each cell holds nearly γ times its best neighbour (largest relative gap, over all cells and seeds).
  ar: في الحقل المستقرّ للقاعدة المتوائمة تقارب قيمةُ كل خلية حاصلَ ضرب γ في أفضل جاراتها (أكبر فرق نسبي بين كل الخلايا والبذور).
aligned-channels-repeat:
  bar: 0.99
  direction: at-least
  en: The aligned rule's settled channels are multiples of one pattern (share of their variation, worst seed).
  ar: القنوات المستقرّة للقاعدة المتوائمة مضاعفاتٌ لنمط واحد (نصيبه من تباينها في أسوأ بذرة).
aligned-is-not-control:
  bar: 0.05
  direction: at-least
  en: On random states the aligned rule and the control give different outputs (median relative gap, least over seeds).
  ar: تختلف مخرجات القاعدتين المتوائمة والمرجعية على الحالات العشوائية (أقلّ وسيط للفرق النسبي بين البذور).
ladder-optimal:
  bar: 0.99
  direction: at-least
  en: The aligned rule finds shortest paths on every rung of the size ladder (worst rung).
  ar: تجد القاعدة المتوائمة أقصر المسارات في كل حجم من سلّم الأحجام (أسوأ حجم).
ladder-every-cell:
  bar: 0.9999
  direction: at-least
  en: On every rung, the aligned rule's field points the right way from all cells, not only the start (share of cells, worst rung).
  ar: في كل حجم من السلّم يدلّ حقل القاعدة المتوائمة على الاتجاه الصحيح من كل الخلايا لا من البداية وحدها (نسبة الخلايا في أسوأ حجم).
ladder-settles:
  bar: 1.0
  direction: at-least
  en: The aligned rule settles before the cap in every run of the ladder.
  ar: تستقرّ القاعدة المتوائمة قبل السقف في كل تشغيلات السلّم.
ladder-linear-time:
  bar: 3.0
  direction: at-most
  en: Settling takes a bounded number of firings for each move to the farthest cell, at every size (worst rung).
  ar: يستغرق الاستقرار عددًا محدودًا من الإطلاقات لكل نقلة إلى أبعد خلية، في كل الأحجام (أسوأ حجم).
