evolution-starves-every-rule:
  bar: 0.5
  direction: at-most
  en: At the fixed budget, every rule fails most mazes evolved against it with no limit on length (the best share of valid paths).
  ar: عند الميزانية الثابتة تخفق كل قاعدة في معظم المتاهات المطوَّرة ضدها بلا حدّ للطول (أعلى نسبة للمسارات الصحيحة).
time-mends-evolved:
  bar: 0.99
  direction: at-least
  en: Left to settle, the control and the aligned rule solve the mazes evolved against them (the lower share).
  ar: القاعدتان المرجعية والمتوائمة تحلّان المتاهات المطوَّرة ضدهما إذا تُركتا حتى تستقرّا (أدنى النسبتين).
time-does-not-mend-plain:
  bar: 0.5
  direction: at-most
  en: Run to its cap, the plain rule still fails most mazes evolved against it with no limit on length (its share of valid paths; added after seeing the results).
  ar: القاعدة العادية، وإن عملت حتى سقفها، تخفق في معظم المتاهات المطوَّرة ضدها بلا حدّ للطول (نسبة مساراتها الصحيحة؛ أُضيف بعد رؤية النتائج).
short-evolved-breaks-plain:
  bar: 0.5
  direction: at-most
  en: The plain rule fails most mazes evolved against it with paths no longer than in training (its share of valid paths).
  ar: القاعدة العادية تخفق في معظم المتاهات المطوَّرة ضدها بمسارات لا تزيد على مسارات التدريب (نسبة مساراتها الصحيحة).
short-evolved-spares-aligned:
  bar: 0.95
  direction: at-least
  en: A search for hard mazes, held to short paths, does not break the aligned rule (its share of valid paths).
  ar: البحث عن المتاهات الصعبة، مقيَّدًا بالمسارات القصيرة، لا يهزم القاعدة المتوائمة (نسبة مساراتها الصحيحة).
evolved-paths-lengthen:
  bar: 1.5
  direction: at-least
  en: With no limit, evolution lengthens the shortest path, whichever rule it faces (the least ratio to the ancestors).
  ar: التطوير بلا حدّ يطيل أقصر مسار أيًّا كانت القاعدة التي يواجهها (أدنى نسبة إلى الأسلاف).
evolved-paths-wind:
  bar: 1.25
  direction: at-least
  en: With no limit, evolved paths stray further from the direct route (the least ratio to the ancestors).
  ar: المسارات المطوَّرة بلا حدّ أشدّ ابتعادًا عن الطريق المباشر (أدنى نسبة إلى الأسلاف).
length-is-not-all:
  bar: 0.1
  direction: at-least
  en: The plain rule does worse on short mazes evolved against it than on those evolved against the control (the gap in valid paths).
  ar: أداء القاعدة العادية في المتاهات القصيرة المطوَّرة ضدها أسوأ منه في المطوَّرة ضد المرجعية (الفارق في المسارات الصحيحة).
evolved-training-helps:
  bar: 0.1
  direction: at-least
  en: Training on evolved mazes beats as much training on ordinary ones, on held-out evolved mazes (the gain in valid paths).
  ar: التدريب على المتاهات المطوَّرة يفوق قدرًا مساويًا من التدريب على المتاهات المعتادة، في متاهات مطوَّرة محجوبة (الزيادة في المسارات الصحيحة).
evolution-breaks-plain-again:
  bar: 0.5
  direction: at-most
  en: After training on evolved mazes, a new search among short mazes breaks the plain rule (its share of valid paths).
  ar: بعد التدريب على المتاهات المطوَّرة يهزم بحثٌ جديد في المتاهات القصيرة القاعدةَ العادية (نسبة مساراتها الصحيحة).
