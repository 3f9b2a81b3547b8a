solves-examples:
  bar: 0
  direction: at-most
  en: The aligned rule gives the right answer for each example file (the number that it gets wrong).
  ar: القاعدة المتوائمة تعطي الجواب الصحيح لكل ملف من ملفات الأمثلة (عدد ما تخطئ فيه).
baseline-trails-plain:
  bar: 0.1
  direction: at-least
  en: On the training family, the feed-forward baseline finds fewer valid paths than the plain rule (the gap).
  ar: في عائلة التدريب يجد خط الأساس مسارات صحيحة أقل مما تجده القاعدة العادية (الفارق).
baseline-prefers-caves:
  bar: 0.1
  direction: at-least
  en: The baseline does better in caves, which it never saw, than on its training family (the gap in valid paths).
  ar: أداء خط الأساس في الكهوف، ولم يرها قط، أفضل منه في عائلة تدريبه (الفارق في المسارات الصحيحة).
baseline-fails-depth:
  bar: 0.25
  direction: at-most
  en: The baseline finds few of the paths that are longer than those it trained on (its share of valid paths in family E).
  ar: خط الأساس لا يجد إلا القليل من المسارات التي تفوق مسارات تدريبه طولًا (نسبة مساراته الصحيحة في العائلة E).
